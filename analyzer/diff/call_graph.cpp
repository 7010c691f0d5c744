#include "analyzer/diff/call_graph.hpp"

#include <absl/container/flat_hash_set.h>

#include <array>

namespace flamewright {
namespace {

// Bounds the graph of a large profile. In one of under 10,000 samples a side, every stack is above it.
constexpr float kLeastStackShare = 1e-4F;

// Each node's share of the base plus its share of the head.
std::vector<float> subtree_shares(const Runs& runs, const StackTree& tree, std::span<const RunRow> rows) {
  const Series sampled = runs.each(&Run::sampled);
  const std::array totals{runs.sum(sampled, Side::base), runs.sum(sampled, Side::head)};
  std::vector<float> shares(tree.size());
  for (const RunRow& row : rows)
    shares[index_of(row.stack)] += static_cast<float>(row.weight / totals[index_of(runs.side_of(row.run))]);
  for (std::size_t node = shares.size() - 1; node > 0; --node)
    shares[index_of(tree.parent(static_cast<StackId>(node)))] += shares[node];
  return shares;
}

}  // namespace

CallGraph::CallGraph(const CostMatrix& matrix, std::span<const RunRow> rows) {
  const StackTree& tree = matrix.merged().stacks();
  std::vector<float> shares = subtree_shares(matrix.runs, tree, rows);
  absl::flat_hash_set<std::pair<FrameId, FrameId>> calls;
  for (std::size_t node = 1; node < shares.size(); ++node) {
    if (shares[node] < kLeastStackShare) continue;
    const auto stack = static_cast<StackId>(node);
    const StackId parent = tree.parent(stack);
    const FrameId callee = tree.frame(stack);
    const std::string_view name = matrix.merged().function_name(callee);
    if (shares[index_of(parent)] < kLeastStackShare || name == kTruncatedMarker ||
        name == kIncompleteMarker) {
      shares[node] = 0;
      continue;
    }
    const FrameId caller = parent == StackId::root ? kRoot : tree.frame(parent);
    if (caller == callee || !calls.emplace(caller, callee).second) continue;
    if (vertices_.try_emplace(callee, Vertex{functions_.size() + 1, caller}).second)
      functions_.push_back(callee);
    vertices_[callee].callers.push_back(caller);
    if (caller != kRoot) vertices_[caller].callees.push_back(callee);
  }
  find_dominators();
}

const CallGraph::Vertex& CallGraph::vertex(FrameId function) const {
  static const Vertex absent;
  const auto found = vertices_.find(function);
  return found == vertices_.end() ? absent : found->second;
}

// The iterative algorithm of Cooper, Harvey and Kennedy, starting from each function's first caller.
void CallGraph::find_dominators() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const FrameId function : functions_) {
      Vertex& own = vertices_.at(function);
      for (const FrameId caller : own.callers) {
        const FrameId common = common_dominator(own.dominator, caller);
        changed = std::exchange(own.dominator, common) != common || changed;
      }
    }
  }
}

FrameId CallGraph::common_dominator(FrameId one, FrameId other) const {
  while (one != other && one != kRoot && other != kRoot) {
    FrameId& later = vertex(one).order > vertex(other).order ? one : other;
    later = dominator(later);
  }
  return one == other ? one : kRoot;
}

std::size_t CallGraph::depth(FrameId function) const {
  std::size_t depth = 0;
  for (; function != kRoot; function = dominator(function)) ++depth;
  return depth;
}

}  // namespace flamewright
