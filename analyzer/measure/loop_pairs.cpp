#include "analyzer/measure/loop_pairs.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

using Seconds = std::chrono::duration<double>;

// Turns of this length cancel most drift. The longest is what harnesses take by default.
constexpr Seconds kShortestLoop{0.015}, kLongestLoop{0.5};
// The first iteration has cold caches.
constexpr double kFewestIterations = 10;
constexpr Seconds kLongestAlternation{0.15};
// A harness's clock also counts the time for which another program had the CPU. So a pair has several rounds,
// and leaves out the two in which the sides differ most, one each way.
constexpr std::size_t kRounds = 4;

double cost_per_iteration(const Execution& execution) {
  const ResourceUsage usage = usage_of_loop(execution);
  return static_cast<double>(usage.cpu_time + usage.blocked_time) /
         static_cast<double>(execution.timing.iterations);
}

}  // namespace

LoopPairs::LoopPairs(Rig& rig, const TimedLoop& loop, bool may_take_turns)
    : rig_(rig), loop_(loop), request_{kShortestLoop} {
  Seconds start_up{}, iteration{};
  // The head first, since its failure matters more.
  for (const std::size_t side : {1, 0}) {
    const Execution trial = execute(side, {});
    plain_[side] = trial.run;
    const ResourceUsage usage = usage_of_loop(trial);
    // Calibration takes about as long as the loop.
    start_up =
        std::max(start_up, Seconds(static_cast<double>(trial.run.usage.cpu_time - 2 * usage.cpu_time) / 1e9));
    iteration = std::max(iteration, Seconds(cost_per_iteration(trial) / 1e9));
  }
  request_.length =
      std::clamp(std::max(start_up / 2, kFewestIterations * iteration), kShortestLoop, kLongestLoop);
  // Some benchmarks set their own length.
  const Seconds tried =
      std::chrono::nanoseconds(std::max(plain_[0].usage.cpu_time + plain_[0].usage.blocked_time,
                                        plain_[1].usage.cpu_time + plain_[1].usage.blocked_time));
  alternates_ = std::max(tried, start_up + request_.length) <= kLongestAlternation;
  if (alternates_ || !may_take_turns) return;
  reason_to_be_plain_ = reason_to_avoid_turns(plain_);
  request_.in_turns = !reason_to_be_plain_;
  if (request_.in_turns) request_.length = std::max(request_.length, kLongestAlternation);
}

std::array<ShellCommand, 2> LoopPairs::plain_commands() const {
  return {loop_.prepare(0, {request_.length}), loop_.prepare(1, {request_.length})};
}

LoopTiming LoopPairs::read(std::size_t side) const try {
  const LoopTiming timing = loop_.read(side, request_);
  constexpr double kMostNanos = 1e15;
  const auto is_time = [&](std::optional<double> nanos) {
    return !nanos || (*nanos >= 0 && *nanos < kMostNanos);
  };
  if (timing.iterations <= 0 || timing.iterations > std::int64_t{1} << 56 || !is_time(timing.elapsed) ||
      !is_time(timing.cpu_time))
    throw Error({}, "its result has no iterations, or no time");
  return timing;
} catch (const Error& error) {
  throw CommandFailed(side, {texts_[side], error.problem().what, error.problem().remedy});
}

Execution LoopPairs::execute(std::size_t side, std::optional<int> cpu) {
  const ShellCommand command = loop_.prepare(side, request_);
  texts_[side] = command.text;
  Execution execution{.begin = wall_clock_now()};
  try {
    execution.run = rig_.run_alone(side, command, cpu);
  } catch (const CommandFailed& failure) {
    Problem problem = failure.problem();
    if (const std::string output = loop_.output(side); !output.empty())
      problem.remedy = output + '\n' + problem.remedy;
    throw CommandFailed(side, std::move(problem));
  }
  execution.end = wall_clock_now();
  execution.timing = read(side);
  return execution;
}

std::vector<std::array<Execution, 2>> LoopPairs::alternate(std::optional<int> cpu) {
  std::vector<std::array<Execution, 2>> rounds(alternates_ ? kRounds : 1);
  for (std::array<Execution, 2>& round : rounds) {
    for (const std::size_t side : rig_.shuffled_sides()) round[side] = execute(side, cpu);
  }
  if (rounds.size() == 1) return rounds;
  std::ranges::sort(rounds, {}, [](const auto& round) {
    return cost_per_iteration(round[1]) / cost_per_iteration(round[0]);
  });
  return {rounds.begin() + 1, rounds.end() - 1};
}

RecordedPair LoopPairs::record() {
  RecordedPair pair;
  const std::optional<int> cpu = fits_one_cpu(plain_) ? std::optional(::sched_getcpu()) : std::nullopt;
  std::vector<std::array<Execution, 2>> rounds;
  if (request_.in_turns) {
    const std::int64_t begin = wall_clock_now();
    pair.runs =
        rig_.run_in_turns({loop_.prepare(0, request_), loop_.prepare(1, request_)}, turn_length(plain_), cpu);
    if (pair.runs[0].status != 0 || pair.runs[1].status != 0) {
      request_.in_turns = false;
      return pair;
    }
    rounds.push_back({{{begin, wall_clock_now(), pair.runs[0], read(0), true},
                       {begin, wall_clock_now(), pair.runs[1], read(1), true}}});
  } else {
    rounds = alternate(cpu);
  }
  for (const std::size_t side : {0, 1}) {
    std::vector<Execution> executions;
    executions.reserve(rounds.size());
    for (const auto& round : rounds) executions.push_back(round[side]);
    pair.profiles[side].emplace(profile_of_loops(rig_.cut(side), executions, loop_)).metadata().command =
        texts_[side];
  }
  return pair;
}

}  // namespace flamewright
