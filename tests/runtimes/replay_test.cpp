// Runs each language runtime on what it read of real processes of each version, which needs no privilege.
#include "tests/runtimes/replay/replay.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <random>
#include <span>

#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

using Kind = TranscriptEntry::Kind;
using testing::ContainsRegex;

// The stacks of tests/workloads/*/fixed_work.*, by the start of a transcript's name.
constexpr std::array kKnownStacks{
    std::pair("python", R"(^<module>:21;(handle:11;){28}handle:1[2-5];$)"),
    std::pair("java", R"(;FixedWork.main:26;(FixedWork.handle:16;FixedWork.route:20;){9})"
                      R"(FixedWork.handle:16;FixedWork.checksum:1[12];$)"),
    std::pair("node", R"(;work:22;(handle:18;){12}count:(0|8|9|10|11);)"),
};

Transcript stored(const std::string& name) {
  const auto path = source_dir() / "tests/runtimes/transcripts" / (name + ".gz");
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::string bytes(std::size_t{16} << 20, '\0');
  bytes.resize(std::max(0, gzread(file.get(), bytes.data(), static_cast<unsigned>(bytes.size()))));
  return read_transcript(bytes);
}

std::vector<std::string> transcript_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "tests/runtimes/transcripts"))
    names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

class Replay : public testing::TestWithParam<std::string> {
 protected:
  static const char* known_stack() {
    const auto fits = [](const auto& known) { return GetParam().starts_with(known.first); };
    const auto* found = std::ranges::find_if(kKnownStacks, fits);
    return found == kKnownStacks.end() ? "no stack is known" : found->second;
  }

  Transcript transcript_ = stored(GetParam());
};

// A sample may have caught the program on its way to that stack, or another thread.
TEST_P(Replay, GivesTheKnownFunctionsAndLines) {
  const std::vector<ReplayedStack> stacks = replay(transcript_);
  const auto is_known = testing::Matches(ContainsRegex(known_stack()));
  EXPECT_GE(std::ranges::count_if(stacks, is_known, &ReplayedStack::scripts), 5);
  for (const ReplayedStack& stack : stacks) EXPECT_EQ(stack.quality, StackQuality::complete);
}

TEST_P(Replay, WithoutTheProcessFramesAreRightOrNoted) {
  const std::vector<ReplayedStack> whole = replay(transcript_);
  std::erase_if(transcript_, [](const TranscriptEntry& entry) { return entry.kind == Kind::memory; });
  const std::vector<ReplayedStack> stacks = replay(transcript_);
  ASSERT_EQ(stacks.size(), whole.size());
  for (std::size_t at = 0; at < stacks.size(); ++at) {
    if (stacks[at].caveats.empty()) {
      EXPECT_EQ(stacks[at].scripts, whole[at].scripts);
    }
  }
}

TEST(NodeReplay, ASourceThatTheCollectorIsMovingIsReadAgain) {
  Transcript transcript = stored("node_22");
  const std::string last = replay(transcript).back().scripts;
  const auto source = std::ranges::find_if(transcript, [](const TranscriptEntry& entry) {
    return entry.kind == Kind::memory && entry.bytes.find("function work(") != std::string::npos;
  });
  ASSERT_NE(source, transcript.end());
  const auto head = std::ranges::find(transcript, source->address - 16, &TranscriptEntry::address);
  ASSERT_NE(head, transcript.end());
  TranscriptEntry settled = *head;
  TranscriptEntry moving = settled;
  moving.bytes[0] &= ~1;
  const auto end = std::ranges::find(source, transcript.end(), Kind::sample_end, &TranscriptEntry::kind);
  transcript.insert(transcript.insert(end, moving) + 2, std::move(settled));
  EXPECT_EQ(replay(transcript).back().scripts, last);
}

// Values become extremes, or other values of the transcript, which makes cycles and confuses types.
void damage(Transcript& transcript, std::mt19937_64& random) {
  std::vector<std::span<char>> parts;
  for (TranscriptEntry& entry : transcript) {
    if (entry.kind >= Kind::file && !entry.bytes.empty()) parts.emplace_back(entry.bytes);
  }
  const auto any_field = [&](std::size_t width) {
    // Late reads are about frames, and early ones about the runtime's tables, of which most are not used.
    const std::span<char> part = parts[parts.size() - 1 - random() % (random() % parts.size() + 1)];
    const std::size_t offset = random() % part.size() / width * width;
    return part.subspan(offset, std::min(width, part.size() - offset));
  };
  for (std::uint64_t left = 1 + random() % 40; left > 0; --left) {
    const std::size_t width = std::size_t{1} << random() % 4;
    const std::uint64_t sign = std::uint64_t{1} << (8 * width - 1);
    std::array<std::uint64_t, 6> values{0, UINT64_MAX, sign, sign - 1, random()};
    const std::span<char> other = any_field(width), field = any_field(width);
    std::memcpy(&values.back(), other.data(), other.size());
    std::memcpy(field.data(), &values.at(random() % values.size()), field.size());
  }
}

TEST_P(Replay, DamagedMemoryGivesABoundedStackForEachSample) {
  const std::vector<ReplayedStack> whole = replay(transcript_);
  std::mt19937_64 random(7);
  int changed = 0;
  for (int round = 0; round < 30; ++round) {
    Transcript damaged = transcript_;
    damage(damaged, random);
    const std::vector<ReplayedStack> stacks = replay(damaged);
    ASSERT_EQ(stacks.size(), whole.size());
    for (const ReplayedStack& stack : stacks) EXPECT_LT(stack.scripts.size(), 1U << 20);
    changed +=
        std::ranges::equal(stacks, whole, {}, &ReplayedStack::scripts, &ReplayedStack::scripts) ? 0 : 1;
  }
  EXPECT_GT(changed, 0);
}

INSTANTIATE_TEST_SUITE_P(Runtimes, Replay, testing::ValuesIn(transcript_names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace flamewright::test
