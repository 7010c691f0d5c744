#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/diff/function_tests.hpp"
#include "analyzer/diff/run_rows.hpp"
#include "analyzer/model/builder.hpp"
#include "analyzer/query/function_table.hpp"
#include "analyzer/query/weighted_stacks.hpp"

namespace flamewright {

// What a comparison keeps so that call paths can be drawn and tested later.
class MergedRuns {
 public:
  // `builder` holds the stack tree, and no rows or metrics yet. Call paths are held to the `tests` of
  // functions.
  MergedRuns(ProfileBuilder builder, std::shared_ptr<const Runs> runs, RunRows rows,
             const FunctionTests& tests, const std::optional<Change>& total);
  MergedRuns(const MergedRuns&) = delete;
  MergedRuns& operator=(const MergedRuns&) = delete;

  // It has a metric for each view.
  const Profile& profile() const { return profile_; }
  static MetricId metric_of(DiffView view) { return static_cast<MetricId>(view); }

  const FunctionTable& functions() const { return functions_; }
  const WeightedStacks& both_sides() const { return both_sides_; }

  Change change_at(StackId stack) const;

 private:
  Profile add_views(ProfileBuilder builder) const;

  std::shared_ptr<const Runs> runs_;  // the normaliser points to them
  RunRows rows_;
  Normaliser normaliser_;
  TestWeight family_;
  absl::flat_hash_map<FrameId, double> changed_totals_;  // of the functions that stand out
  std::optional<Change> total_;
  Profile profile_;
  FunctionTable functions_;
  WeightedStacks both_sides_;
};

}  // namespace flamewright
