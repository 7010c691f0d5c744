#include "analyzer/diff/diff_tree.hpp"

#include "analyzer/diff/merged_runs.hpp"

namespace flamewright {

DiffTree::DiffTree(const Comparison& comparison, DiffView view)
    : merged_(comparison.merged),
      one_side_(view == DiffView::both
                    ? std::nullopt
                    : std::optional(WeightedStacks(merged_->profile(), MergedRuns::metric_of(view)))),
      tree_(one_side_ ? *one_side_ : merged_->both_sides(), merged_->functions()),
      stacks_{{NodeId::root, StackId::root}} {}

// Each function has one frame, so a node is one stack. Siblings are found together, as all will be asked for.
StackId DiffTree::stack_of(NodeId node) {
  std::vector<NodeId> unknown_parents;
  for (NodeId above = node; !stacks_.contains(above); above = tree_[above].parent)
    unknown_parents.push_back(tree_[above].parent);
  for (; !unknown_parents.empty(); unknown_parents.pop_back()) {
    const NodeId parent = unknown_parents.back();
    tree_.stacks().for_each_child(stacks_.at(parent), [&](StackId stack) {
      const FunctionId function = tree_.functions().of(tree_.profile().stacks().frame(stack));
      stacks_.emplace(*tree_.child(parent, function), stack);
    });
  }
  return stacks_.at(node);
}

const Change& DiffTree::change(NodeId node) {
  std::unique_ptr<Change>& known = changes_[node];
  if (!known) known = std::make_unique<Change>(merged_->change_at(stack_of(node)));
  return *known;
}

}  // namespace flamewright
