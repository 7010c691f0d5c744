#include "analyzer/measure/distortion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/diff/runs.hpp"

namespace flamewright {
namespace {

using namespace std::chrono_literals;

// Shorter turns start with cold caches more often; with longer ones the machine's speed drifts within a turn.
constexpr Clock::duration kUsualTurn = 5ms;
// Beyond this, turns are hardly better than plain runs.
constexpr Clock::duration kLongestTurn = 60ms;
// Pausing and resuming wakes every thread twice, which costs a sleeping one about this much CPU time.
constexpr Clock::duration kPauseCostPerThread = 10us;
// What that may add: to one side alone, and to both alike, where it only dilutes a change.
constexpr double kMostBias = 0.001;
constexpr double kMostDilution = 0.02;

// A side that is blocked keeps its turn, so short waits are measured rightly. Long ones leave little to
// interleave, and what they wait for goes on during the other side's turns.
constexpr double kMostBlockedShare = 0.05;
// Less is a glance or two that caught a page fault.
constexpr std::int64_t kLeastBlockedNanos = 6'000'000;

// A command that runs for a fixed time ends when it would have alone, having lost the other side's turns. One
// that does fixed work ends later, with the same CPU time.
constexpr double kLostCpuShare = 0.2;

// A shell and its child, but no thread pool, whose size may depend on the CPUs that it is allowed.
constexpr double kMostThreadsOnOneCpu = 2.5;

double blocked_share(const ResourceUsage& usage) {
  return static_cast<double>(usage.blocked_time) / static_cast<double>(usage.elapsed);
}

std::optional<std::string> long_wait(const PairOfRuns& runs, std::string_view when) {
  for (std::size_t side = 2; side-- > 0;) {
    const ResourceUsage& usage = runs[side].usage;
    if (waits_notably(usage)) {
      return fmt::format("the {} waits for {:.0f}% of its time{}, and interleaving distorts waiting",
                         kSideNames[side], 100 * blocked_share(usage), when);
    }
  }
  return std::nullopt;
}

}  // namespace

bool waits_notably(const ResourceUsage& usage) {
  return usage.blocked_time >= kLeastBlockedNanos && blocked_share(usage) > kMostBlockedShare;
}

Clock::duration turn_length(const PairOfRuns& plain) {
  // A difference of less than one thread comes from when they were looked at.
  const double more = std::floor(std::abs(plain[0].mean_threads - plain[1].mean_threads));
  const double most = std::max(plain[0].mean_threads, plain[1].mean_threads);
  return std::max(kUsualTurn, std::chrono::duration_cast<Clock::duration>(
                                  kPauseCostPerThread * std::max(more / kMostBias, most / kMostDilution)));
}

bool fits_one_cpu(const PairOfRuns& plain) {
  return std::ranges::all_of(plain, [](const MeasuredRun& run) {
    return run.mean_threads < kMostThreadsOnOneCpu &&
           static_cast<double>(run.usage.parallel_time) <
               kSerialOverlap * static_cast<double>(run.usage.elapsed);
  });
}

std::optional<std::string> reason_to_avoid_turns(const PairOfRuns& plain) {
  if (auto wait = long_wait(plain, "")) return wait;
  if (turn_length(plain) <= kLongestTurn) return std::nullopt;
  return fmt::format("each turn would wake all threads, of which the base has {:.0f} and the head {:.0f}",
                     plain[0].mean_threads, plain[1].mean_threads);
}

std::optional<std::string> distortion_by_turns(const PairOfRuns& plain, const PairOfRuns& in_turns) {
  if (auto wait = long_wait(in_turns, " when both sides run at once")) return wait;
  for (std::size_t side = 2; side-- > 0;) {
    const auto factor = [&](std::int64_t now, std::int64_t alone) {
      return static_cast<double>(now) / static_cast<double>(alone);
    };
    const MeasuredRun &run = in_turns[side], &alone = plain[side];
    const double own_part = factor(run.usage.elapsed, run.span);
    const double lost = 1 - factor(run.usage.cpu_time, alone.usage.cpu_time);
    // Nearer to the span of a fixed time, which is 1, than to that of fixed work.
    const bool ended_on_time = factor(run.span, alone.span) < 1 / std::sqrt(own_part);
    if (ended_on_time && 1 - own_part > kLostCpuShare && lost > std::max(kLostCpuShare, (1 - own_part) / 2))
      return fmt::format("the {} seems to run for a fixed time, and it gets less done when interleaved",
                         kSideNames[side]);
  }
  return std::nullopt;
}

}  // namespace flamewright
