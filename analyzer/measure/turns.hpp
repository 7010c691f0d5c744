#pragma once

#include <array>
#include <functional>
#include <random>

#include "analyzer/measure/measured_command.hpp"
#include "analyzer/model/metadata.hpp"

namespace flamewright {

struct MeasuredRun {
  int status = 0;  // as a shell reports it
  ResourceUsage usage;
  std::int64_t span = 0;    // nanoseconds from its start to its exit, the other side's turns included
  double mean_threads = 0;  // over its elapsed time
  bool stragglers = false;
};

// Runs prepared commands to their ends, and watches their threads meanwhile.
class Scheduler {
 public:
  // `check` is called every few milliseconds, and may throw to abandon the runs.
  explicit Scheduler(std::function<void()> check) : check_(std::move(check)) {}

  MeasuredRun run_alone(const MeasuredCommand& command);
  // Only one of the two runs at any moment. A change in the machine's speed that lasts longer than a `turn`
  // then affects both alike (duet benchmarking, Bulej et al. 2020). When one fails, the other is ended.
  std::array<MeasuredRun, 2> run_in_turns(const std::array<const MeasuredCommand*, 2>& commands,
                                          Clock::duration turn);

  // 0 or 1, with even odds.
  std::size_t toss() { return random_() % 2; }

 private:
  struct Runner;

  void take_turn(Runner& runner, std::optional<Clock::duration> length, std::int64_t rival_progress = 0);

  std::function<void()> check_;
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace flamewright
