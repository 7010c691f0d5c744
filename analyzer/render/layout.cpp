#include "analyzer/render/layout.hpp"

namespace flamewright {

std::vector<Box> lay_out(CallTree& tree, NodeId zoom, const LayoutLimits& limits) {
  std::vector<std::uint32_t> path{static_cast<std::uint32_t>(NodeId::root)};
  for (const NodeId node : tree.path_to(zoom)) path.push_back(static_cast<std::uint32_t>(node));
  return lay_out(path, tree[zoom].total, limits, [&](std::uint32_t node, const auto& visit) {
    const CallTree::Children children = tree.children(static_cast<NodeId>(node));
    for (std::uint32_t position = 0; position < children.count; ++position)
      visit(children.first + position, tree[children[position]].total);
  });
}

std::uint32_t count_rows(std::span<const Box> boxes) {
  return boxes.empty() ? 0 : std::ranges::max(boxes, {}, &Box::depth).depth + 1;
}

}  // namespace flamewright
