#include "analyzer/measure/rig.hpp"

#include <fmt/format.h>

#include "analyzer/measure/run_profile.hpp"

namespace flamewright {

Rig::Rig(const std::string& mode, std::int64_t frequency_hz)
    : frequency_hz_(frequency_hz),
      commands_{MeasuredCommand(environment_of(0, mode)), MeasuredCommand(environment_of(1, mode))} {
  set_mode(mode);
}

std::vector<std::string> Rig::environment_of(std::size_t side, const std::string& mode) {
  return mode == "heap" ? heap_channels_[side].emplace().environment() : std::vector<std::string>();
}

void Rig::set_mode(const std::string& mode) {
  if (std::exchange(mode_, {}) != mode) {
    for (std::size_t side = 0; side < 2; ++side) {
      RecorderCommand recorder{.mode = mode, .frequency_hz = frequency_hz_};
      // Its time is not measured, so a run can afford many more samples than usual.
      if (heap_channels_[side])
        recorder.flags = {fmt::format("--heap-channel={}", heap_channels_[side]->id()),
                          "--heap-interval=16384"};
      std::vector<std::vector<std::string>> targets;
      if (const OwnedCgroup* cgroup = commands_[side].cgroup())
        targets.push_back({"--cgroup=" + cgroup->path().string()});
      targets.push_back({fmt::format("--pid={}", commands_[side].supervisor().pid())});
      recorders_[side].emplace(recorder, targets);
    }
  }
  mode_ = mode;
}

std::array<std::size_t, 2> Rig::shuffled_sides() {
  const std::size_t first = scheduler_.toss();
  return {first, 1 - first};
}

MeasuredRun Rig::finish_alone(std::size_t side) {
  const MeasuredRun run = scheduler_.run_alone(commands_[side]);
  if (run.status == 0) return run;
  const std::string said = commands_[side].last_errors();
  throw CommandFailed(side,
                      {commands_[side].text(), fmt::format("it ended with status {}", run.status),
                       said.empty() ? "A run that fails can't be compared. Make it exit with 0." : said});
}

MeasuredRun Rig::run_alone(std::size_t side, const ShellCommand& command, std::optional<int> cpu) {
  commands_[side].prepare(command, cpu);
  return finish_alone(side);
}

PairOfRuns Rig::run_in_turns(const std::array<ShellCommand, 2>& commands, Clock::duration turn,
                             std::optional<int> cpu) {
  for (const std::size_t side : shuffled_sides()) {
    commands_[side].prepare(commands[side], cpu);
    discard(side);
  }
  return scheduler_.run_in_turns({&commands_[0], &commands_[1]}, turn);
}

RecordedPair Rig::record(const std::array<ShellCommand, 2>& commands,
                         const std::function<void(Metadata&, std::size_t side)>& describe,
                         std::optional<Clock::duration> turn, std::optional<int> cpu) {
  RecordedPair pair;
  if (turn) pair.runs = run_in_turns(commands, *turn, cpu);
  if (pair.runs[0].status != 0 || pair.runs[1].status != 0) return pair;
  for (const std::size_t side : shuffled_sides()) {
    if (!turn) {
      commands_[side].prepare(commands[side]);
      discard(side);
      pair.runs[side] = finish_alone(side);
    }
    describe(
        pair.profiles[side].emplace(profile_of_run(cut(side), commands_[side], pair.runs[side])).metadata(),
        side);
  }
  return pair;
}

}  // namespace flamewright
