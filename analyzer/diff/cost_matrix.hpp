#pragma once

#include <absl/container/inlined_vector.h>

#include <map>

#include "analyzer/diff/function_origins.hpp"
#include "analyzer/diff/name_matcher.hpp"
#include "analyzer/diff/run_rows.hpp"
#include "analyzer/query/costs.hpp"

// The first stage: the weight of every stack, function and module in every run.
namespace flamewright {

// What a function or a module weighs in the runs that have it.
class RunCosts {
 public:
  void add(std::size_t run, const Cost& cost, double weight_per_value);
  // Takes over the costs of `other`, which is in other runs.
  void absorb(RunCosts& other);

  bool empty() const { return entries_.empty(); }
  Presence presence(std::size_t base_count) const;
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
struct CostMatrix {
  CostMatrix() = default;
  CostMatrix(const CostMatrix&) = delete;
  CostMatrix& operator=(const CostMatrix&) = delete;

  void add(Side side, const Profile& profile, const std::string& name);
  // Makes each function that only the base has, the key, one with a function that only the head has.
  void apply_renames(const absl::flat_hash_map<FrameId, FrameId>& renames);

  const Profile& merged() const { return builder.peek(); }
  Series self_of(FrameId function) const { return functions[index_of(function)].self(runs.size()); }
  Series total_of(FrameId function) const { return functions[index_of(function)].total(runs.size()); }
  Presence presence(FrameId function) const {
    return functions[index_of(function)].presence(runs.base_count);
  }

  bool keeps_idle_runs = false;  // a slice without samples is time in which nothing was spent
  ProfileBuilder builder{RowDetail::per_sample};
  NameMatcher names{builder};
  std::shared_ptr<Runs> shared_runs = std::make_shared<Runs>();  // a Normaliser outlives the matrix
  Runs& runs = *shared_runs;
  std::vector<std::string> empty_runs;
  std::vector<RunRow> rows;
  std::vector<RunCosts> functions;  // by FrameId
  std::map<std::pair<std::string, FrameKind>, RunCosts> modules;
  Series kernel;
  FunctionOrigins origins;
  absl::flat_hash_map<FrameId, FrameId> former_names;

 private:
  void check_metric(Side side, const Run& run) const;
  void add_stacks(Side side, const WeightedStacks& stacks);
};

}  // namespace flamewright
