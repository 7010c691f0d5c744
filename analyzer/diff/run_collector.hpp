#pragma once

#include <absl/container/inlined_vector.h>

#include <map>

#include "analyzer/diff/name_matcher.hpp"
#include "analyzer/diff/run_rows.hpp"
#include "analyzer/query/costs.hpp"

namespace flamewright {

// What a function or a module weighs in the runs that have it.
class RunCosts {
 public:
  void add(std::size_t run, const Cost& cost, double weight_per_value);

  Series self(std::size_t run_count) const { return spread(&Entry::self, run_count); }
  Series total(std::size_t run_count) const { return spread(&Entry::total, run_count); }

 private:
  struct Entry {
    std::size_t run;
    double self;
    double total;
  };

  Series spread(double Entry::* cost, std::size_t run_count) const;

  absl::InlinedVector<Entry, 2> entries_;
};

// Lays runs over each other in one stack tree, with one frame for each function.
struct RunCollector {
  RunCollector() = default;
  RunCollector(const RunCollector&) = delete;
  RunCollector& operator=(const RunCollector&) = delete;

  void add(Side side, const Profile& profile, const std::string& name);

  ProfileBuilder builder{RowDetail::per_sample};
  NameMatcher names{builder};
  Runs runs;
  std::vector<std::string> empty_runs;
  std::vector<RunRow> rows;
  std::vector<RunCosts> functions;  // by FrameId
  std::map<std::pair<std::string, FrameKind>, RunCosts> modules;
  Series kernel;

 private:
  void check_metric(Side side, const Run& run) const;
  void add_stacks(const WeightedStacks& stacks);
};

}  // namespace flamewright
