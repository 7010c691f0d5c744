#pragma once

#include <optional>

#include "analyzer/diff/call_graph.hpp"

namespace flamewright {

// The functions whose cost did not change. When one function changes, every share does; measured against
// these, only that function does.
struct ReferenceSet {
  Series weights;
  bool ambiguous = false;  // other functions might as well be the unchanged ones
};

// Chooses the set that explains the shares and the total with the fewest changes. Empty when there is none.
std::optional<ReferenceSet> find_reference_set(const CostMatrix& matrix, const CallGraph& graph, Basis basis);

}  // namespace flamewright
