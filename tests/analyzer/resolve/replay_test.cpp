// Replays every instruction of programs/stepper.c, which needs no privilege.
#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <sstream>

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/process_table.hpp"
#include "analyzer/resolve/unwind/unwinder.hpp"
#include "analyzer/resolve/x86_64/conventions.hpp"
#include "tests/analyzer/resolve/resolver_rig.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::int32_t kReplayedPid = 42;
const ResolverOptions kReplayOptions{.live = false, .source_lines = false};

struct Snapshot {
  std::array<std::uint64_t, x86_64::kRegisterCount> registers;
  std::uint64_t stack_bytes, interrupted_address, interrupted_bytes, frame_count;
  std::array<std::uint64_t, 64> frames;
};

class SteppedRun {
 public:
  SteppedRun(std::string_view program, std::string_view scene)
      : output_(output_of(resolve_program(program) + " " + std::string(scene))) {
    ByteCursor cursor(output_);
    std::istringstream maps{std::string(cursor.c_string())};
    for (std::string line; std::getline(maps, line);) add_mapping(line);
    while (!cursor.at_end()) {
      const auto shot = cursor.read<Snapshot>();
      SampleEvent& sample = samples.emplace_back(SampleEvent{.pid = kReplayedPid, .tid = kReplayedPid});
      for (std::size_t number = 0; number < x86_64::kRegisterCount; ++number) {
        sample.registers.set(static_cast<Register>(number), shot.registers[number]);
      }
      sample.stack = {sample.registers[Register::sp],
                      std::as_bytes(std::span(cursor.take(shot.stack_bytes).begin(), shot.stack_bytes))};
      sample.interrupted_stack = {
          shot.interrupted_address,
          std::as_bytes(std::span(cursor.take(shot.interrupted_bytes).begin(), shot.interrupted_bytes))};
      references.emplace_back(shot.frames.begin(), shot.frames.begin() + shot.frame_count);
    }
  }

  std::vector<std::string> stacks(ResolverRig& rig) const {
    for (const MappingEvent& mapping : mappings) rig.resolver.on_mapping(mapping);
    for (const SampleEvent& sample : samples) rig.add(sample);
    return rig.stacks();
  }
  std::vector<std::string> stacks() const {
    ResolverRig rig(kReplayOptions);
    return stacks(rig);
  }

  std::vector<MappingEvent> mappings;
  std::vector<SampleEvent> samples;
  std::vector<std::vector<std::uint64_t>> references;

 private:
  void add_mapping(const std::string& line) {
    MappingEvent event{.pid = kReplayedPid};
    std::uint64_t end = 0;
    char dash = 0;
    std::string permissions;
    std::string device;
    std::istringstream words(line);
    words >> std::hex >> event.start >> dash >> end >> permissions >> event.file_offset >> device >> device >>
        std::ws;
    std::getline(words, event.path);
    event.length = end - event.start;
    if (permissions[2] == 'x') mappings.push_back(event);
  }

  std::string output_;
};

TEST(Replay, FindsTheAddressesThatLibunwindFinds) {
  for (const char* scene : {"calls", "signal", "thread"}) {
    const SteppedRun run("stepper", scene);
    ProcessTable processes(kReplayOptions);
    for (const MappingEvent& mapping : run.mappings) processes.on_mapping(mapping);
    Process& process = processes.sampled(kReplayedPid, kReplayedPid).first;
    ASSERT_GT(run.samples.size(), 10U);
    for (std::size_t step = 0; step < run.samples.size(); ++step) {
      SCOPED_TRACE(std::string(scene) + ", step " + std::to_string(step));
      UserStack stack;
      Unwinder(kReplayOptions).unwind(run.samples[step], *process.snapshot(), stack);
      ASSERT_EQ(stack.quality, StackQuality::complete);
      std::vector<CodeAddress> frames(stack.frames.size());
      std::ranges::transform(stack.frames, frames.begin(), &UserFrame::code);
      const std::vector<std::uint64_t>& reference = run.references[step];
      ASSERT_EQ(frames.size(), reference.size());
      for (std::size_t depth = 0; depth < frames.size(); ++depth) {
        const Mapping* mapping = process.mappings().find(reference[depth]);
        ASSERT_EQ(frames[depth].source, mapping->binary.get());
        // Ours is inside the call, where libunwind gives the return address.
        ASSERT_LE(reference[depth] - mapping->bias - frames[depth].address, 1U);
      }
    }
  }
}

class ReplayOfBuild : public ::testing::TestWithParam<const char*> {
  void SetUp() override { NEEDS(std::filesystem::exists(resolve_program(GetParam())), "lld"); }
};

TEST_P(ReplayOfBuild, EveryInstructionHasItsCompleteStack) {
  const auto stacks = SteppedRun(GetParam(), "calls").stacks();
  ASSERT_GT(stacks.size(), 400U);
  const std::set distinct(stacks.begin(), stacks.end());
  // A frame that realigns the stack can't be read from its code alone, and must then be marked.
  const std::string exception =
      GetParam() == std::string_view("stepper-no-tables") ? R"(|^\[incomplete\];.*realigned)" : "";
  EXPECT_THAT(distinct, Each(ContainsRegex("^_start;[^;]+;[^;]+;main;run(;|$)" + exception)));
  for (const char* ending :
       {";run;with_array;leaf", ";run;realigned;leaf", ";run;complex_frame;leaf", ";use_libc;strlen@plt"}) {
    EXPECT_THAT(distinct, Contains(EndsWith(ending)));
  }
  EXPECT_THAT(distinct, Contains(ContainsRegex(";run(;recurse){21};leaf$")));
  EXPECT_THAT(distinct, Contains(ContainsRegex(";run;use_libc;.*qsort.*;compare$")));
  EXPECT_THAT(distinct, Contains(ContainsRegex(";run;use_libc;_*clock_gettime;.*vdso")));
}

TEST_P(ReplayOfBuild, CrossesSignalFramesOnEitherStack) {
  const auto stacks = SteppedRun(GetParam(), "signal").stacks();
  EXPECT_THAT(stacks, Each(ContainsRegex("^_start;.*;main;run;send_signal;.*;on_user_signal")));
  EXPECT_THAT(stacks, Contains(EndsWith(";on_user_signal;leaf")));
}

TEST_P(ReplayOfBuild, UnwindsTheStartFilesWhichHaveNoTables) {
  const auto stacks = SteppedRun(GetParam(), "exit").stacks();
  const std::set distinct(stacks.begin(), stacks.end());
  EXPECT_THAT(distinct, Each(ContainsRegex("^_start;[^;]+;[^;]+;exit;")));
  EXPECT_THAT(distinct, Contains(EndsWith(";_fini")));
  EXPECT_THAT(distinct, Contains(EndsWith(";__do_global_dtors_aux;deregister_tm_clones")));
}

INSTANTIATE_TEST_SUITE_P(Replay, ReplayOfBuild,
                         ::testing::Values("stepper", "stepper-static", "stepper-lld", "stepper-debug-frame",
                                           "stepper-no-tables"));

TEST(Replay, MarksStacksPastTheDepthLimit) {
  ResolverOptions options = kReplayOptions;
  options.max_depth = 10;
  ResolverRig rig(options);
  const auto stacks = SteppedRun("stepper", "calls").stacks(rig);
  EXPECT_THAT(stacks, Contains(ContainsRegex(R"(^\[truncated\](;recurse){9};leaf$)")));
  EXPECT_THAT(stacks, Contains(ContainsRegex("^_start;.*;run(;recurse){4};leaf$")));
  const auto marked =
      std::ranges::count_if(stacks, [](const auto& stack) { return stack.starts_with(kTruncatedMarker); });
  EXPECT_EQ(rig.profile->metadata().counters,
            (SampleCounters{.kept = std::ssize(stacks), .truncated = marked}));
}

TEST(Replay, TellsACutCopyFromOneThatJustEnds) {
  SteppedRun run("stepper", "thread");
  for (SampleEvent& sample : run.samples) sample.stack.bytes = sample.stack.bytes.first(64);
  ResolverRig rig(kReplayOptions);
  EXPECT_THAT(run.stacks(rig), Each(StartsWith("[incomplete];")));
  EXPECT_THAT(rig.notes(), ContainsRegex("Unwinding stopped in [^ ]*libc.so.6"));
  for (SampleEvent& sample : run.samples) sample.stack.cut = true;
  EXPECT_THAT(run.stacks(), Each(StartsWith("[truncated];")));
}

TEST(Replay, DoesNotGuessThroughAMissingFile) {
  SteppedRun run("stepper", "thread");
  run.mappings.front().path = "/no/such/program";
  ResolverRig rig(kReplayOptions);
  EXPECT_THAT(run.stacks(rig), Each("[incomplete];[program]"));
  EXPECT_THAT(rig.notes(), HasSubstr("Symbols are missing for /no/such/program"));
}

TEST(Replay, GivesNoAdviceOnSymbolsThatHardlyAnySampleLacks) {
  for (const std::uint64_t samples : {100, 101}) {
    ResolverRig rig(kReplayOptions);
    rig.resolver.on_mapping({.pid = 7, .start = 0x1000, .length = 0x1000, .path = "/no/such/shell"});
    for (std::uint64_t sample = 0; sample < samples; ++sample) {
      const std::uint64_t address = sample == 0 ? 0x1000 : 0x9000;
      rig.add({.pid = 7, .tid = 7, .user_chain = {&address, 1}});
    }
    EXPECT_THAT(rig.stacks(), testing::Contains("[incomplete];[shell]"));
    EXPECT_EQ(rig.notes().find("Symbols are missing") != std::string::npos, samples == 100);
  }
}

// The two places that can't be stepped through: signals are blocked around clone, and the loader has
// finished.
TEST(Replay, KnowsWhereProcessesAndThreadsBegin) {
  const std::uint64_t loader = ::getauxval(AT_BASE);
  const std::uint64_t entry = loader + reinterpret_cast<const Elf64_Ehdr*>(loader)->e_entry;
  const std::string_view clone(static_cast<const char*>(::dlsym(RTLD_DEFAULT, "__clone")), 128);
  const auto after_system_call =
      reinterpret_cast<std::uint64_t>(clone.substr(clone.find("\x0f\x05") + 2).begin());

  const std::array<std::uint64_t, 1> stack{entry + 8};  // the return address of the loader's first call
  ResolverRig rig({.source_lines = false});
  const auto depth_at = [&](std::uint64_t address, std::uint64_t result) {
    SampleEvent sample{
        .pid = ::getpid(), .tid = ::getpid(), .stack = {0x1000, std::as_bytes(std::span(stack))}};
    sample.registers.set(Register::ip, address);
    sample.registers.set(Register::sp, sample.stack.address);
    sample.registers.set(Register::ax, result);
    EXPECT_EQ(rig.add(sample), StackQuality::complete);
    return 1 + std::ranges::count(rig.stacks().front(), ';');
  };
  EXPECT_EQ(depth_at(entry, 1), 1);
  EXPECT_EQ(depth_at(after_system_call, 0), 1);
  EXPECT_EQ(depth_at(after_system_call, 77), 2);
}

// Headers, unwind tables, symbols, DWARF and code are all damaged in turn.
TEST(Replay, AccountsForEverySampleOfADamagedBinary) {
  SteppedRun run("stepper", "calls");
  run.samples.resize(450);
  std::erase_if(run.mappings, [](const MappingEvent& mapping) {
    return mapping.path.find("libc.so") != std::string::npos;
  });
  const std::string intact = read_file(resolve_program("stepper"));
  const ScratchDir directory;
  std::mt19937 random(1);
  std::set<std::vector<std::string>> outcomes;
  for (int round = 0; round < 200; ++round) {
    std::string bytes = intact;
    const std::size_t start = random() % bytes.size();
    for (int count = 0; count < 40; ++count)
      bytes[(start + random() % 2000) % bytes.size()] = static_cast<char>(random());
    if (round % 20 == 0) bytes.resize(start);
    run.mappings.front().path = directory.write("damaged", bytes);
    ResolverRig rig({.live = false});
    outcomes.insert(run.stacks(rig));
    ASSERT_EQ(rig.profile->metadata().counters->kept, std::ssize(run.samples));
  }
  EXPECT_GT(outcomes.size(), 20U);
}

}  // namespace
}  // namespace flamewright::test
