#pragma once

#include <absl/container/flat_hash_set.h>

#include "analyzer/diff/function_tests.hpp"

// The fourth stage, attribution, begins here: the few functions whose samples account for all the suspects.
namespace flamewright {

// What is left of a significant change, after netting or moving, is tested at this level. Few such tests are
// made, and only where the family has found something.
inline constexpr double kRemainderAlpha = 0.01;

// A set of samples that changed. No sample is in two of them.
struct DiffFinding {
  FrameId function{};
  bool in_self = false;
  Role role = Role::cause;
  Series weights;
  double percent = 0;
  std::vector<std::pair<double, StackId>> stacks;  // its change at each node of `function`
  absl::flat_hash_map<FrameId, double> leaves;     // and in each function where the samples fell
  absl::flat_hash_set<FrameId> callers;            // the innermost that both sides have
  // Set for a counterpart, which is no suspect but an opposite change next to the finding with this index.
  std::optional<std::size_t> next_to;
};

// Those of Role::moved only took over callees from another caller. All others have Role::cause.
std::vector<DiffFinding> find_changes(const CostMatrix& matrix, const RunRows& rows,
                                      const Normaliser& normaliser, const std::vector<Suspect>& suspects);

}  // namespace flamewright
