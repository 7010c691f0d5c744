#include "analyzer/formats/folded/stack_batch.hpp"

#include <utility>

namespace flamewright {

void StackBatch::clear() {
  links_.assign(1, {});
  path_.assign(1, 0);
}

StackBatch::Node StackBatch::add(std::size_t shared, std::size_t depth) {
  path_.resize(shared + 1);
  while (path_.size() <= depth) {
    const Node parent = path_.back(), node = static_cast<Node>(links_.size());
    links_.push_back({parent, 0, std::exchange(links_[parent].first_child, node)});
    path_.push_back(node);
  }
  return path_.back();
}

void StackBatch::add_to(ProfileBuilder& builder, std::span<const FrameId> frames) {
  const StackTree& tree = builder.peek().stacks();
  stacks_.assign(links_.size(), StackId::root);
  std::vector<Node> found{0}, level;
  while (!found.empty()) {
    level.clear();
    for (const Node parent : found) {
      for (Node node = links_[parent].first_child; node != 0; node = links_[node].next_sibling) {
        tree.prefetch_child(stacks_[parent], frames[node - 1]);
        level.push_back(node);
      }
    }
    found.clear();
    for (const Node node : level) {
      stacks_[node] = tree.find_child(stacks_[links_[node].parent], frames[node - 1]);
      if (stacks_[node] == StackId::root) continue;
      tree.prefetch(stacks_[node]);
      found.push_back(node);
    }
  }
  // New nodes are added in order, so that most directly follow their parent.
  for (Node node = 1; node < links_.size(); ++node) {
    if (stacks_[node] == StackId::root)
      stacks_[node] = builder.stack(stacks_[links_[node].parent], frames[node - 1]);
  }
}

}  // namespace flamewright
