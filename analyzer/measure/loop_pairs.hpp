#pragma once

#include "analyzer/measure/loop_profile.hpp"
#include "analyzer/measure/rig.hpp"

namespace flamewright {

// Records pairs of a harness's benchmark. One that starts quickly alternates in whole executions, each about
// as long as a turn, which leaves the harness's clock exact. Others run in turns, as commands do.
class LoopPairs {
 public:
  // Tries each side once. Throws CommandFailed, as record() does.
  LoopPairs(Rig& rig, const TimedLoop& loop, bool may_take_turns);

  RecordedPair record();
  // Whether the sides follow each other closely enough to cancel the machine's drift.
  bool is_interleaved() const { return alternates_ || request_.in_turns; }
  // Why it is not, though turns are allowed.
  const std::optional<std::string>& reason_to_be_plain() const { return reason_to_be_plain_; }
  std::array<ShellCommand, 2> plain_commands() const;

 private:
  Execution execute(std::size_t side, std::optional<int> cpu);
  LoopTiming read(std::size_t side) const;
  std::vector<std::array<Execution, 2>> alternate(std::optional<int> cpu);

  Rig& rig_;
  const TimedLoop& loop_;
  LoopRequest request_;
  std::array<std::string, 2> texts_;
  PairOfRuns plain_;
  bool alternates_ = false;
  std::optional<std::string> reason_to_be_plain_;
};

}  // namespace flamewright
