#pragma once

#include "analyzer/diff/cost_matrix.hpp"

namespace flamewright {

// Pairs functions that only the base has, the keys, with those that only the head has and that take their
// place.
absl::flat_hash_map<FrameId, FrameId> find_renames(const CostMatrix& matrix);

}  // namespace flamewright
