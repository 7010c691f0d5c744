#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "analyzer/query/call_tree.hpp"

// Where the frames of a flame graph go, for every medium. The work follows what is visible, not the tree.
namespace flamewright {

// `x` and `width` are weights, so they are exact. The first box of a layout spans the whole picture.
struct Box {
  std::uint32_t node = 0;   // in the tree that was laid out
  std::uint32_t depth = 0;  // 0 for that tree's root
  std::int64_t x = 0;
  std::int64_t width = 0;

  NodeId node_id() const { return static_cast<NodeId>(node); }
  bool operator==(const Box&) const = default;
};

struct LayoutLimits {
  double least_share = 0;  // of the picture's width. Narrower boxes are left out, and leave their gap
  std::uint32_t greatest_depth = std::numeric_limits<std::uint32_t>::max();
  bool self_first = false;  // a node's own weight lies to the left of its children, not to the right
};

// Lays out any tree. `path` runs from its root to the node that fills the picture and weighs `weight`; every
// node of the path gets the full width. `for_each_child(node, visit)` calls `visit(child, weight)` from left
// to right. The boxes come depth first, each before its children.
template <class ForEachChild>
std::vector<Box> lay_out(std::span<const std::uint32_t> path, std::int64_t weight, const LayoutLimits& limits,
                         const ForEachChild& for_each_child) {
  std::vector<Box> boxes;
  boxes.reserve(path.size());
  for (std::uint32_t depth = 0; depth < path.size(); ++depth)
    boxes.push_back({path[depth], depth, 0, weight});
  std::vector<Box> pending{boxes.back()};
  boxes.pop_back();

  const double least_width = limits.least_share * static_cast<double>(weight);
  while (!pending.empty()) {
    const Box parent = boxes.emplace_back(pending.back());
    pending.pop_back();
    if (parent.depth >= limits.greatest_depth) continue;
    const auto first_child = static_cast<std::ptrdiff_t>(pending.size());
    std::int64_t x = parent.x;
    for_each_child(parent.node, [&](std::uint32_t child, std::int64_t width) {
      if (width > 0 && static_cast<double>(width) >= least_width)
        pending.push_back({child, parent.depth + 1, x, width});
      x += width;
    });
    const std::span children(pending.begin() + first_child, pending.end());
    std::ranges::reverse(children);
    if (!limits.self_first) continue;
    for (Box& child : children) child.x += parent.x + parent.width - x;
  }
  return boxes;
}

// A call tree zoomed to one node, with children in order of name.
std::vector<Box> lay_out(CallTree& tree, NodeId zoom = NodeId::root, const LayoutLimits& limits = {});

std::uint32_t count_rows(std::span<const Box> boxes);

}  // namespace flamewright
