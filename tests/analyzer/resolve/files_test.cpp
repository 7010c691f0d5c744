// Opening a target's files: under its root, and with few descriptors.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <array>

#include "analyzer/resolve/files/path_in_root.hpp"
#include "tests/analyzer/resolve/resolver_rig.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(PathInRoot, KeepsLinksAndParentsInsideTheRoot) {
  namespace fs = std::filesystem;
  const ScratchDir directory;
  const fs::path top = directory.path() / "root";
  fs::create_directories(top / "usr/lib");
  const std::string outside = directory.write("file", "outside");
  directory.write("root/file", "top");
  directory.write("root/usr/file", "usr");
  fs::create_symlink("/usr/lib", top / "lib");
  fs::create_symlink("../../../file", top / "usr/climbs");
  fs::create_symlink(outside, top / "escapes");
  fs::create_symlink("loop", top / "loop");

  const UniqueFd root(::open(top.c_str(), O_PATH));
  const auto contents = [&](std::string_view path) {
    const UniqueFd file = open_path_in_root(root, path, true);
    return file ? read_file("/proc/self/fd/" + std::to_string(file.get()))
                : std::string(::strerrorname_np(errno));
  };
  EXPECT_EQ(contents("/../file"), "top");
  EXPECT_EQ(contents("/lib/.././file"), "usr");
  EXPECT_EQ(contents("/usr/climbs"), "top");
  EXPECT_EQ(contents("/escapes"), "ENOENT");
  EXPECT_EQ(contents("/loop"), "ELOOP");

  struct stat status{};
  ASSERT_EQ(::fstat(open_path_in_root(root, "/usr/climbs", false).get(), &status), 0);
  EXPECT_TRUE(S_ISLNK(status.st_mode));
}

class FewDescriptors : public ::testing::Test {
 protected:
  FewDescriptors() {
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit low{.rlim_cur = 48, .rlim_max = usual.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &low);
  }
  ~FewDescriptors() override { ::setrlimit(RLIMIT_NOFILE, &usual); }

  void map_and_sample(std::int32_t pid, const std::string& path) {
    rig.resolver.on_mapping(
        {.pid = pid, .start = 0x1000, .length = 0x1000, .file_offset = 0x1000, .path = path});
    rig.add({.pid = pid, .tid = pid, .user_chain = chain});
  }

  static std::vector<UniqueFd> take_all_descriptors() {
    std::vector<UniqueFd> taken;
    while (UniqueFd fd{::open("/", O_PATH)}) taken.push_back(std::move(fd));
    return taken;
  }

  rlimit usual{};
  std::string library = resolve_program("libfirst.so");
  std::array<std::uint64_t, 1> chain{
      std::stoull(output_of("nm '" + library + "' | grep first_hidden"), nullptr, 16)};
  ResolverRig rig{{.live = false, .mark_short_stacks = false}};
};

class NoDescriptors : public FewDescriptors {
#ifdef __SANITIZE_ADDRESS__
  void SetUp() override { GTEST_SKIP() << "UBSan needs a descriptor to check a virtual call"; }
#endif
};

TEST_F(FewDescriptors, SufficeForMoreBinariesEvenIfTheyAreDeletedOrReplaced) {
  const ScratchDir directory;
  const std::string first = read_file(library), second = read_file(resolve_program("libsecond.so"));
  for (std::int32_t pid = 1; pid <= 150; ++pid) {
    const std::string path = directory.write(std::to_string(pid), first);
    map_and_sample(pid, path);
    if (pid % 3 != 0) std::filesystem::remove(path);
    if (pid % 3 == 1) directory.write(std::to_string(pid), second);
  }
  const auto stacks = rig.stacks();
  EXPECT_EQ(stacks.size(), 150U);
  EXPECT_THAT(stacks, Each("first_hidden"));
  EXPECT_EQ(rig.notes(), "");
}

TEST_F(NoDescriptors, AreNamedAsTheCauseAndTheFileIsTriedAgain) {
  auto taken = take_all_descriptors();
  map_and_sample(1, library);
  taken.clear();
  EXPECT_THAT(rig.stacks(), ElementsAre("[libfirst.so]"));
  EXPECT_THAT(rig.notes(), HasSubstr("The limit on open files was reached"));
  EXPECT_THAT(rig.notes(), Not(HasSubstr("debug packages")));

  map_and_sample(2, library);
  EXPECT_THAT(rig.stacks(), ElementsAre("first_hidden"));
}

TEST_F(NoDescriptors, SpoilOnlyTheProfileThatLackedThem) {
  ResolverRig live;
  const auto* function = reinterpret_cast<const void*>(&::getrlimit);
  auto taken = take_all_descriptors();
  live.add_address(function);
  taken.clear();
  EXPECT_THAT(live.stacks(), ElementsAre("[incomplete];[unknown]"));
  EXPECT_THAT(live.notes(), HasSubstr("The limit on open files was reached"));
  EXPECT_THAT(live.name_of(function), HasSubstr("getrlimit"));
}

}  // namespace
}  // namespace flamewright::test
