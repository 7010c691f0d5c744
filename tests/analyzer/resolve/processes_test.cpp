#include <fmt/format.h>
#include <gmock/gmock.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <fstream>
#include <random>
#include <sstream>

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/kallsyms.hpp"
#include "tests/analyzer/resolve/resolver_rig.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::uint64_t kLoadAddress = 0x7000'0000'0000;

class Processes : public ::testing::Test {
 protected:
  static MappingEvent mapping_of(std::int32_t pid, const std::string& path) {
    return {
        .pid = pid, .start = kLoadAddress + 0x1000, .length = 0x1000, .file_offset = 0x1000, .path = path};
  }

  // At the function whose name differs between the two libraries.
  SampleEvent sample_of(std::int32_t pid, std::int32_t tid = 0) const {
    return {.pid = pid, .tid = tid == 0 ? pid : tid, .user_chain = chain};
  }

  std::string thread_name_of(std::size_t row) const {
    return std::string(rig.profile->string(rig.profile->thread(rig.profile->row_threads()[row]).name));
  }

  std::string first = resolve_program("libfirst.so");
  std::string second = resolve_program("libsecond.so");
  std::array<std::uint64_t, 1> chain{
      kLoadAddress + std::stoull(output_of("nm '" + first + "' | grep first_hidden"), nullptr, 16)};
  std::shared_ptr<Kallsyms> kernel = std::make_shared<Kallsyms>(std::istringstream(
      "ffffffff81000000 T do_exit\nffffffff81000100 T schedule\nffffffff81000200 T _etext\n"));
  ResolverRig rig{{.live = false, .mark_short_stacks = false, .kernel_symbolizer = kernel}};
};

TEST_F(Processes, AnAddressMeansWhatWasMappedThereAtTheTime) {
  rig.resolver.on_mapping(mapping_of(1, first));
  rig.add(sample_of(1));
  rig.resolver.on_fork({.pid = 2, .tid = 2, .parent_pid = 1, .parent_tid = 1});
  rig.resolver.on_mapping(mapping_of(1, second));
  rig.add(sample_of(1));
  rig.add(sample_of(2));
  rig.resolver.on_name({.pid = 2, .tid = 2, .name = "new", .exec = true});
  rig.add(sample_of(2));
  EXPECT_THAT(rig.stacks(), ElementsAre("first_hidden", "other_hidden", "first_hidden", "[unknown]"));
}

TEST_F(Processes, AMappingInsideAnotherLeavesItsEnds) {
  rig.resolver.on_mapping(mapping_of(1, first));
  rig.resolver.on_mapping({.pid = 1, .start = kLoadAddress + 0x1010, .length = 0x10});
  rig.add(sample_of(1));
  EXPECT_THAT(rig.stacks(), ElementsAre("first_hidden"));
}

TEST_F(Processes, ThreadsInheritNamesAndAreKnownJustAfterTheirExit) {
  rig.resolver.on_name({.pid = 1, .tid = 1, .name = "server"});
  rig.resolver.on_mapping(mapping_of(1, first));
  rig.resolver.on_fork({.pid = 1, .tid = 5, .parent_pid = 1, .parent_tid = 1});
  rig.add(sample_of(1, 5));
  rig.resolver.on_name({.pid = 1, .tid = 5, .name = "worker"});
  rig.resolver.on_exit({1, 1});
  rig.resolver.on_exit({1, 5});
  rig.add(sample_of(1, 5));
  EXPECT_THAT(rig.stacks(), ElementsAre("first_hidden", "first_hidden"));
  EXPECT_EQ(thread_name_of(0), "server");
  EXPECT_EQ(thread_name_of(1), "worker");
}

TEST_F(Processes, RefusesAFileWithAnotherBuildIdOrInode) {
  MappingEvent wrong_build = mapping_of(1, second);
  wrong_build.build_id = ElfFile::parse(RegularFile::open(first))->build_id();
  MappingEvent wrong_inode = mapping_of(1, second);
  wrong_inode.inode = RegularFile::open(first).status().st_ino;
  for (const MappingEvent& event : {wrong_build, wrong_inode}) {
    rig.resolver.on_mapping(event);
    rig.add(sample_of(1));
    EXPECT_THAT(rig.stacks(), ElementsAre("[libsecond.so]"));
    EXPECT_THAT(rig.notes(), HasSubstr("is not the one that was running"));
  }
}

TEST_F(Processes, StopsUsingAFileThatIsOverwritten) {
  const ScratchDir directory;
  rig.resolver.on_mapping(mapping_of(1, directory.write("lib.so", read_file(first))));
  rig.add(sample_of(1));
  std::ofstream(directory / "lib.so") << read_file(second) << "longer";
  EXPECT_THAT(rig.stacks(), ElementsAre("[lib.so]"));
  EXPECT_THAT(rig.notes(), HasSubstr("overwritten"));
}

TEST_F(Processes, CarriesASampleIntoTheNextProfile) {
  rig.resolver.on_name({.pid = 1, .tid = 1, .name = "sleeper"});
  rig.resolver.on_mapping(mapping_of(1, first));
  const std::array<std::uint64_t, 1> in_schedule{0xffffffff81000110};
  SampleEvent sample = sample_of(1);
  sample.kernel_chain = in_schedule;
  sample.marker = kOffCpuMarker;
  UnwoundSample blocked = rig.resolver.unwind(sample);
  rig.resolver.on_exit({1, 1});
  for (int slice = 0; slice < 3; ++slice)
    EXPECT_EQ(rig.resolver.finish(std::array{&blocked}).peek().row_count(), 0U);
  rig.resolver.add_row(blocked, std::array<std::int64_t, 1>{7});
  EXPECT_THAT(rig.stacks(), ElementsAre("[off-cpu];first_hidden;schedule_[k]"));
  EXPECT_EQ(thread_name_of(0), "sleeper");
}

TEST_F(Processes, AThreadInExitHasNoUserStackToMiss) {
  ResolverRig marking({.live = false, .kernel_symbolizer = kernel});
  marking.resolver.on_mapping(mapping_of(1, first));
  const std::array<std::uint64_t, 2> exiting{0xffffffff81000110, 0xffffffff81000010};
  SampleEvent sample = sample_of(1);
  sample.kernel_chain = exiting;
  EXPECT_EQ(marking.add(sample), StackQuality::complete);
  sample.kernel_chain = sample.kernel_chain.first(1);
  EXPECT_EQ(marking.add(sample), StackQuality::incomplete);
  EXPECT_THAT(marking.stacks(),
              ElementsAre("do_exit_[k];schedule_[k]", "[incomplete];first_hidden;schedule_[k]"));
}

TEST_F(Processes, HoldsNothingOfProcessesThatHaveGone) {
  const ScratchDir directory;
  const std::string library = read_file(first);
  std::int32_t pid = 1;
  const auto run_slices = [&](int slices) {
    for (int slice = 0; slice < slices; ++slice) {
      const std::string path = directory.write(std::to_string(pid), library);
      for (const std::int32_t last = pid + 200; pid < last; ++pid) {
        rig.resolver.on_mapping(mapping_of(pid, path));
        rig.add(sample_of(pid));
        rig.resolver.on_exit({pid, pid});
      }
      ASSERT_EQ(rig.stacks().back(), "first_hidden");
    }
  };
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  run_slices(10);
  const auto files = open_files();
  const std::size_t heap = ::mallinfo2().uordblks;
  run_slices(60);
  EXPECT_EQ(open_files(), files);
  EXPECT_LT(::mallinfo2().uordblks, heap + 100'000);
}

TEST_F(Processes, ForksShareTheMappingsOfTheirParent) {
  const auto map_page = [&](std::uint64_t page) {
    rig.resolver.on_mapping({.pid = 1, .start = page * 0x2000, .length = 0x1000});
  };
  for (std::uint64_t page = 1; page <= 30'000; ++page) map_page(page);
  rig.resolver.on_mapping(mapping_of(1, first));
  const auto heap_bytes = [] { return ::mallinfo2().uordblks + ::mallinfo2().hblkhd; };
  const std::size_t before = heap_bytes();
  // A copy for each would take 2 GB.
  for (std::int32_t child = 2; child < 1'000; ++child) {
    map_page(30'000 + child);
    rig.resolver.on_fork({.pid = child, .tid = child, .parent_pid = 1, .parent_tid = 1});
  }
  EXPECT_LT(heap_bytes(), before + 30'000'000);

  rig.resolver.on_mapping(mapping_of(2, second));
  for (const std::int32_t pid : {1, 2, 3, 999}) rig.add(sample_of(pid));
  EXPECT_THAT(rig.stacks(), ElementsAre("first_hidden", "other_hidden", "first_hidden", "first_hidden"));
}

TEST_F(Processes, JitCodeMayTakeThePlaceOfAnUnloadedLibrary) {
  rig.resolver.on_mapping(mapping_of(1, first));
  rig.resolver.on_mapping(mapping_of(1, "//anon"));
  rig.add(sample_of(1));
  EXPECT_THAT(rig.stacks(), ElementsAre("[jit]_[j]"));
}

class JitNames : public ::testing::Test {
 protected:
  ~JitNames() override {
    ::unlink(path.c_str());
    ::munmap(code, 4096);
  }

  void append(std::size_t offset, std::string_view rest) const {
    std::ofstream(path, std::ios::app)
        << fmt::format("{:x} {}", reinterpret_cast<std::uint64_t>(code + offset), rest);
  }

  char* code =
      static_cast<char*>(::mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::string path = fmt::format("/tmp/perf-{}.map", ::getpid());
  ResolverRig rig;
};

TEST_F(JitNames, FollowTheMapAsItGrowsAndIsRewritten) {
  EXPECT_EQ(rig.name_of(code), "[jit]_[j]");
  EXPECT_THAT(rig.notes(), HasSubstr("--perf-basic-prof"));
  append(0, "100 JS:*first app.js:1\n");
  append(0x100, "10 half a na");
  EXPECT_EQ(rig.name_of(code + 0xff), "JS:*first app.js:1_[j]");
  EXPECT_EQ(rig.name_of(code + 0x100), "[jit]_[j]");
  std::ofstream(path, std::ios::app) << "me\n";
  append(0x10, "0x10 later\n");
  EXPECT_EQ(rig.name_of(code + 0x100), "half a name_[j]");
  EXPECT_EQ(rig.name_of(code + 0x10), "later_[j]");
  EXPECT_EQ(rig.name_of(code + 0x20), "JS:*first app.js:1_[j]");
  std::filesystem::resize_file(path, 0);
  append(0, "8 " + std::string(200, 'x') + "\n");
  EXPECT_EQ(rig.name_of(code + 0x20), "[jit]_[j]");
  EXPECT_EQ(rig.name_of(code), std::string(200, 'x') + "_[j]");
}

TEST_F(JitNames, ComeOnlyFromARegularFile) {
  const ScratchDir directory;
  append(0, "100 linked\n");
  const std::string target = directory.write("target", read_file(path));
  ::unlink(path.c_str());
  std::filesystem::create_symlink(target, path);
  EXPECT_EQ(rig.name_of(code), "[jit]_[j]");
  ::unlink(path.c_str());
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(rig.name_of(code), "[jit]_[j]");
  EXPECT_THAT(rig.notes(), HasSubstr("is not a regular file"));
}

TEST_F(JitNames, DoNotComeFromAnEarlierProcessWithThatPid) {
  append(0, "100 stale\n");
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(24));
  EXPECT_EQ(rig.name_of(code), "[jit]_[j]");
  EXPECT_THAT(rig.notes(), HasSubstr("is older than the process"));
}

TEST_F(JitNames, DoNotComeFromAnotherUser) {
  NEEDS(::geteuid() == 0, "root");
  append(0, "100 planted\n");
  ASSERT_EQ(::chown(path.c_str(), 12345, 12345), 0);
  EXPECT_EQ(rig.name_of(code), "[jit]_[j]");
  EXPECT_THAT(rig.notes(), HasSubstr("belongs to another user"));
}

TEST_F(JitNames, SurviveDamagedLinesAroundThem) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string rest = "ffffffffffffffff name\n0 0 \n0x 1\n";
    for (int count = 0; count < 4; ++count) rest[random() % rest.size()] = static_cast<char>(random());
    append(random() % 4096, rest + "\n");
    append(0, fmt::format("10 sound{}\n", round));
    ASSERT_EQ(rig.name_of(code), fmt::format("sound{}_[j]", round));
  }
}

}  // namespace
}  // namespace flamewright::test
