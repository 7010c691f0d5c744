#include "analyzer/base/output.hpp"

#include <gmock/gmock.h>

#include "tests/support/environment.hpp"

namespace flamewright {

TEST(OutputFile, AnAbandonedWriteLeavesOnlyTheOldFile) {
  const test::ScratchDir scratch;
  const std::string path = scratch.write("out", "old");
  OutputFile(path).write(std::string(1 << 20, 'x'));
  EXPECT_EQ(test::read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(OutputFile, ReplacingKeepsLinksAndPermissions) {
  const test::ScratchDir scratch;
  const std::string path = scratch.write("out", "old");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  std::filesystem::create_symlink(path, scratch / "link");
  write_file(scratch / "link", "new");
  EXPECT_EQ(test::read_file(path), "new");
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms::owner_all);
}

TEST(OutputFile, FailuresNameTheFileAndTheCause) {
  EXPECT_THAT(test::error_from([] { write_file("/dev/full", "x"); }),
              testing::HasSubstr("/dev/full: writing failed: No space left"));
  EXPECT_THAT(test::error_from([] { write_file("/no/such/directory", "x"); }),
              testing::HasSubstr("/no/such/directory: cannot be written: No such file"));
}

TEST(OutputFile, AnInputIsRecognisedUnderAnotherName) {
  const test::ScratchDir scratch;
  const std::string input = scratch.write("in", "data");
  std::filesystem::create_hard_link(input, scratch / "same");
  EXPECT_THROW(refuse_to_overwrite(scratch / "same", {input}), Error);
  EXPECT_NO_THROW(refuse_to_overwrite(scratch.write("other", "data"), {input}));
}

}  // namespace flamewright
