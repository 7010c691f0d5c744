#pragma once

#include <filesystem>

#include "analyzer/measure/loop_pairs.hpp"
#include "analyzer/measure/stopping_rule.hpp"

namespace flamewright {

// Pairs of runs of one plan, saved in `directory`/base and /head, which must be empty or absent. Its work
// throws CommandFailed, or Error on SIGINT or SIGTERM; the runs saved by then stay.
class Experiment {
 public:
  // Warms up, and chooses between turns and plain runs.
  Experiment(Rig& rig, ExperimentPlan plan, std::filesystem::path directory);
  Experiment(const Experiment&) = delete;
  Experiment& operator=(const Experiment&) = delete;
  ~Experiment() = default;

  // `last` says that no time is left for another, whatever the plan allows. A pair that shows turns to be
  // unusable makes the experiment start again with none.
  void add_pair(bool last = false);
  const StoppingRule& rule() const { return rule_; }

  // First adds off-CPU runs, if the head waits for longer.
  Comparison compare(const CompareOptions& options, Observer& observer);

 private:
  void choose_schedule();
  void describe(Metadata& metadata, std::size_t side) const;
  RecordedPair record(Schedule schedule);
  std::optional<RecordedPair> try_turns(PairOfRuns plain);
  void fall_back(const std::string& reason);
  std::string save(ProfileBuilder profile, std::size_t side, std::string_view subdirectory,
                   std::int64_t number) const;
  void keep(RecordedPair pair, bool last);
  void record_waits(Observer& observer);

  Rig& rig_;
  const ExperimentPlan plan_;
  const std::filesystem::path directory_;
  StoppingRule rule_;
  std::string id_;
  std::optional<LoopPairs> loop_pairs_;
  Schedule schedule_ = Schedule::plain;
  Clock::duration turn_{};
  bool share_one_cpu_ = false;
  std::string fallback_note_;
  std::optional<RecordedPair> first_pair_;  // recorded while choosing the schedule
  // The saved runs by side, relative to the directory.
  std::array<std::vector<std::string>, 2> costs_, waits_;
};

// One experiment from start to end. Call it before any thread is started.
Comparison run_experiment(const ExperimentPlan& plan, const std::filesystem::path& directory,
                          Observer& observer);

}  // namespace flamewright
