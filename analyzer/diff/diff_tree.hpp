#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>

#include "analyzer/diff/comparison.hpp"
#include "analyzer/query/call_tree.hpp"

namespace flamewright {

// A call tree of a comparison, for drawing, and how each of its nodes changed. Like CallTree it works nodes
// out when first asked, and is unfit for two threads at once. The trees of one comparison share their
// FunctionIds, so a path in one can be followed in another with CallTree::child().
class DiffTree {
 public:
  // The comparison need not outlive it.
  explicit DiffTree(const Comparison& comparison, DiffView view = DiffView::both);
  DiffTree(const DiffTree&) = delete;
  DiffTree& operator=(const DiffTree&) = delete;

  CallTree& tree() { return tree_; }

  // Of the node's total. Draw it grey unless it stands_out().
  const Change& change(NodeId node);

 private:
  StackId stack_of(NodeId node);

  std::shared_ptr<const MergedRuns> merged_;
  std::optional<WeightedStacks> one_side_;
  CallTree tree_;
  absl::flat_hash_map<NodeId, StackId> stacks_;
  absl::flat_hash_map<NodeId, std::unique_ptr<Change>> changes_;
};

}  // namespace flamewright
