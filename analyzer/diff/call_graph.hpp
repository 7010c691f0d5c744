#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "analyzer/diff/cost_matrix.hpp"

namespace flamewright {

// Which function calls which, on either side, and each function's dominator: the innermost function that is
// on all of its call paths. Rare stacks and those that lack their outer frames are left out.
class CallGraph {
 public:
  // Stands for the root of all stacks.
  static constexpr auto kRoot = static_cast<FrameId>(UINT32_MAX);

  CallGraph(const CostMatrix& matrix, std::span<const RunRow> rows);

  // Without the root. A function comes after its dominator.
  const std::vector<FrameId>& functions() const { return functions_; }
  bool contains(FrameId function) const { return vertices_.contains(function); }
  const std::vector<FrameId>& callers(FrameId function) const { return vertex(function).callers; }
  const std::vector<FrameId>& callees(FrameId function) const { return vertex(function).callees; }

  // kRoot for a function that is not in the graph.
  FrameId dominator(FrameId function) const { return vertex(function).dominator; }
  // The innermost function on all call paths of both, which may be one of them.
  FrameId common_dominator(FrameId one, FrameId other) const;
  // How many functions dominate it, itself included.
  std::size_t depth(FrameId function) const;

 private:
  struct Vertex {
    std::size_t order = 0;  // from 1, in functions()
    FrameId dominator = kRoot;
    std::vector<FrameId> callers;
    std::vector<FrameId> callees;
  };

  const Vertex& vertex(FrameId function) const;
  void find_dominators();

  std::vector<FrameId> functions_;
  absl::flat_hash_map<FrameId, Vertex> vertices_;
};

}  // namespace flamewright
