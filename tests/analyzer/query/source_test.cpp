#include "analyzer/query/source.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <array>

#include "analyzer/model/builder.hpp"
#include "tests/support/environment.hpp"

namespace flamewright {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// `walk` costs 5 on line 1, and 3 more when it has called itself twice from line 2.
SourceListing listing_for(const std::string& file, const std::vector<std::string>& directories = {},
                          std::int64_t recorded = 0) {
  ProfileBuilder builder;
  builder.add_metric({.name = "samples", .unit = "count"});
  builder.metadata().start_time = recorded;
  const auto at = [&](StackId caller, std::uint32_t line) {
    return builder.stack(
        caller,
        builder.frame({.function = builder.string("walk"), .file = builder.string(file), .line = line}));
  };
  builder.add_row(at(StackId::root, 1), ThreadId::none, std::array<std::int64_t, 1>{5});
  builder.add_row(at(at(at(StackId::root, 2), 2), 1), ThreadId::none, std::array<std::int64_t, 1>{3});
  const Profile profile = std::move(builder).build();
  return list_source(FunctionId{0}, WeightedStacks(profile), FunctionTable(profile), directories);
}

TEST(Source, CountsARecursiveLineOnce) {
  const test::ScratchDir scratch;
  const SourceListing listing = listing_for(scratch.write("walk.c", "one\r\ntwo\n"));
  EXPECT_EQ(listing.costs, (std::map<std::uint32_t, Cost>{{1, {8, 8}}, {2, {0, 3}}}));
  EXPECT_THAT(listing.text, ElementsAre("one", "two"));
  EXPECT_THAT(listing.caveats, ElementsAre());
}

TEST(Source, IsFoundInAnotherDirectoryByTheEndOfItsPath) {
  const test::ScratchDir scratch;
  scratch.write("walk.c", "one\ntwo\n");
  EXPECT_THAT(listing_for("/builder/src/walk.c").caveats, ElementsAre(HasSubstr("can't be read")));
  EXPECT_THAT(listing_for("/builder/src/walk.c", {scratch.path()}).text, ElementsAre("one", "two"));
}

TEST(Source, SaysWhenItMayNotMatch) {
  const test::ScratchDir scratch;
  EXPECT_THAT(listing_for(scratch.write("short.c", "one\n")).caveats, ElementsAre(HasSubstr("shorter")));
  EXPECT_THAT(listing_for(scratch.write("new.c", "one\ntwo\n"), {}, 1).caveats,
              ElementsAre(HasSubstr("newer")));
  EXPECT_THAT(listing_for("").caveats, ElementsAre(HasSubstr("no source lines")));
}

TEST(Source, NeverOpensAPipe) {
  const test::ScratchDir scratch;
  ASSERT_EQ(::mkfifo((scratch / "pipe.c").c_str(), 0600), 0);
  EXPECT_THAT(listing_for(scratch / "pipe.c").caveats, ElementsAre(HasSubstr("can't be read")));
}

}  // namespace
}  // namespace flamewright
