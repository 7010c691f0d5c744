#include "analyzer/query/filter.hpp"

#include <gmock/gmock.h>

#include "tests/support/environment.hpp"
#include "tests/support/profiles.hpp"

namespace flamewright {
namespace {

test::Weights filtered(const test::Weights& weights, const Filter& filter) {
  return test::weights_of(apply_filter(test::profile_of(weights), filter, RowDetail::summed));
}

std::int64_t total_kept(const Profile& profile, const Filter& filter) {
  return apply_filter(profile, filter, RowDetail::summed).total(MetricId{0});
}

}  // namespace

TEST(Filter, FocusAndIgnoreSplitTheWeightAndHidingKeepsIt) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Profile profile = test::profile_of(test::random_weights(seed, 80));
    const std::int64_t total = profile.total(MetricId{0});
    const std::int64_t focused = total_kept(profile, {.focus = {"f1", "k2"}});
    EXPECT_TRUE(focused > 0 && focused < total);
    EXPECT_EQ(focused + total_kept(profile, {.ignore = {"f1", "k2"}}), total);
    EXPECT_EQ(total_kept(profile, {.hide = {"f|main"}, .space = Space::user, .fold_recursion = true}), total);
  }
}

TEST(Filter, ATimeRangeCutsSumsAndLeavesGaugesWhole) {
  ProfileBuilder builder(RowDetail::per_sample);
  builder.add_metric({.name = "alloc_space", .unit = "bytes"});
  builder.add_metric({.name = "inuse_space", .unit = "bytes", .aggregation = Aggregation::gauge});
  builder.metadata().duration = 40;
  const StackId stack = builder.stack(StackId::root, builder.frame("main"));
  for (const std::int64_t time : {10, 20, 30})
    builder.add_row(stack, ThreadId::none, std::array<std::int64_t, 2>{100, time}, time);
  const Profile cut =
      apply_filter(std::move(builder).build(), {.time = TimeRange{15, 25}}, RowDetail::summed);
  EXPECT_EQ(cut.total(MetricId{0}), 100);
  EXPECT_EQ(cut.total(MetricId{1}), 60);
  EXPECT_EQ(cut.metadata().notes.at(0).code, "gauge-after-range");
}

TEST(Filter, SpacesKeepTheThreadsName) {
  const test::Weights weights{{"@t;main;send;sys_[k]", 1}, {"@t;main", 2}};
  EXPECT_EQ(filtered(weights, {.space = Space::user}), (test::Weights{{"t;main;send", 1}, {"t;main", 2}}));
  EXPECT_EQ(filtered(weights, {.space = Space::kernel}), (test::Weights{{"t;sys_[k]", 1}}));
}

TEST(Filter, FoldingJoinsOnlyAFunctionCallingItself) {
  EXPECT_EQ(filtered({{"@f;f;f;f_[i];g;f;f_[k]", 1}, {"[a.so];[a.so]", 2}}, {.fold_recursion = true}),
            (test::Weights{{"f;f;g;f;f_[k]", 1}, {"[a.so];[a.so]", 2}}));
}

TEST(Filter, ThreadsAreChosenAndMerged) {
  const test::Weights weights{{"@io-1;run", 1}, {"@io-2;run", 2}, {"@ui;run", 4}};
  EXPECT_EQ(filtered(weights, {.threads = {"^io"}, .merge_threads = true}), (test::Weights{{"run", 3}}));
}

TEST(Filter, AskingForWhatIsNotThereIsAnError) {
  const auto message = [](const Filter& filter) {
    return test::error_from([&] { filtered({{"a", 1}}, filter); });
  };
  EXPECT_THAT(message({.threads = {"x"}}), testing::HasSubstr("which thread"));
  EXPECT_THAT(message({.time = TimeRange{0, 1}}), testing::HasSubstr("when its samples"));
  EXPECT_THAT(message({.metric = "cycles"}), testing::HasSubstr("It has: samples."));
  EXPECT_THAT(message({.focus = {"("}}), testing::HasSubstr("not a regular expression"));
}

}  // namespace flamewright
