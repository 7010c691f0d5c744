#pragma once

#include "analyzer/measure/code_digests.hpp"
#include "analyzer/measure/distortion.hpp"
#include "analyzer/measure/interruption.hpp"
#include "analyzer/measure/standing_recorder.hpp"
#include "analyzer/model/builder.hpp"
#include "analyzer/recorder/heap_channel.hpp"

namespace flamewright {

// One side's command gave no result.
struct CommandFailed : Error {
  CommandFailed(std::size_t failed_side, Problem problem) : Error(std::move(problem)), side(failed_side) {}

  std::size_t side;
};

struct RecordedPair {
  PairOfRuns runs;
  std::array<std::optional<ProfileBuilder>, 2> profiles;  // empty when a side failed in turns
  Clock::time_point start = Clock::now();
};

// A supervisor, a cgroup and a recorder for each side, which any number of experiments use in turn. Make it
// before any thread. While it exists, SIGINT and SIGTERM make its work throw Error.
class Rig {
 public:
  Rig(const std::string& mode, std::int64_t frequency_hz);

  // Starts the recorders anew, unless they have this mode.
  void set_mode(const std::string& mode);

  // Drops the side's samples so far.
  void discard(std::size_t side) { recorders_[side]->discard(); }
  // The side's samples since the last discard() or cut().
  Profile cut(std::size_t side) { return recorders_[side]->cut(); }
  // Throws CommandFailed.
  MeasuredRun run_alone(std::size_t side, const ShellCommand& command, std::optional<int> cpu = {});
  // A failure is left in the run's status.
  PairOfRuns run_in_turns(const std::array<ShellCommand, 2>& commands, Clock::duration turn,
                          std::optional<int> cpu);

  // Whole commands, in turns if their length is given. Throws CommandFailed when one fails alone.
  // `describe` is called after a side's run, and before the next.
  RecordedPair record(const std::array<ShellCommand, 2>& commands,
                      const std::function<void(Metadata&, std::size_t side)>& describe,
                      std::optional<Clock::duration> turn = {}, std::optional<int> cpu = {});

  // Both sides, in an order drawn anew, so that a drifting machine favours neither.
  std::array<std::size_t, 2> shuffled_sides();

  CodeDigests digests;

 private:
  std::vector<std::string> environment_of(std::size_t side, const std::string& mode);
  MeasuredRun finish_alone(std::size_t side);

  std::int64_t frequency_hz_;
  std::string mode_;
  std::array<std::optional<HeapChannel>, 2> heap_channels_;
  std::array<MeasuredCommand, 2> commands_;
  InterruptionScope interruptions_;
  std::array<std::optional<StandingRecorder>, 2> recorders_;
  Scheduler scheduler_{stop_if_interrupted};
};

}  // namespace flamewright
