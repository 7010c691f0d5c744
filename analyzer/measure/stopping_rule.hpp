#pragma once

#include "analyzer/diff/runs.hpp"
#include "analyzer/measure/experiment_plan.hpp"
#include "analyzer/measure/supervisor.hpp"

namespace flamewright {

// Runs are numbered with three digits, so that their names sort.
inline constexpr std::int64_t kMostPairs = 999;

// Decides how many pairs an experiment has. The plan must outlive it. Its time runs from its making.
class StoppingRule {
 public:
  explicit StoppingRule(const ExperimentPlan& plan);

  // The look that follows the next pair, which has just taken `duration`. It does not depend on any result.
  Look next_look(Clock::duration duration) const;
  // Takes a pair's runs, which say that look.
  void add(Run base, Run head);
  void forget_pairs() { runs_ = {.suite_size = runs_.suite_size}; }

  bool wants_more() const;
  std::int64_t pairs() const { return static_cast<std::int64_t>(runs_.base_count); }
  const Runs& runs() const { return runs_; }
  // Needs a pair.
  Totals totals() const;
  // From 0 to 1.
  double progress() const;

 private:
  // Whether the samples are too few to name a cause, and will be enough before the time is used up.
  bool cause_is_within_reach(const Totals& totals) const;

  const ExperimentPlan& plan_;
  std::int64_t fixed_pairs_;  // 0 when the time decides
  Clock::time_point start_ = Clock::now();
  Clock::duration time_;
  Runs runs_;
};

}  // namespace flamewright
