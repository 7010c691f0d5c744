#pragma once

#include <optional>
#include <vector>

#include "analyzer/diff/run_rows.hpp"

namespace flamewright {

// The part of a program that costs the same on both sides. When one function changes, every share does;
// measured against this part, only that function does.
struct SteadyPart {
  Series weights;
  bool doubtful = false;  // another part might as well be the one that stayed
};

// `suspects` are functions that seem to have changed. `exposures`, unless empty, say how long each run was,
// which is good evidence when `same_work` and a hint otherwise. Empty when the sides share too little.
std::optional<SteadyPart> find_steady_part(const Runs& runs, const StackTree& tree, const RunRows& rows,
                                           const std::vector<FrameId>& suspects, const Series& exposures,
                                           bool same_work);

}  // namespace flamewright
