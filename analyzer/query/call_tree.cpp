#include "analyzer/query/call_tree.hpp"

#include <algorithm>

namespace flamewright {

CallTree::CallTree(const WeightedStacks& stacks, const FunctionTable& functions, Direction direction)
    : stacks_(&stacks), functions_(&functions), direction_(direction) {
  entries_.push_back({.node = {.total = stacks.total()}, .members = {{{}, StackId::root, stacks.total()}}});
}

std::vector<CallTree::Member> CallTree::members_below(NodeId id) const {
  const StackTree& tree = profile().stacks();
  std::vector<Member> below;
  const auto add = [&](StackId stack, std::int64_t weight) {
    if (stack != StackId::root && weight != 0)
      below.push_back({functions_->of(tree.frame(stack)), stack, weight});
  };
  if (direction_ == Direction::bottom_up && id == NodeId::root) {
    const auto values = profile().row_values(stacks_->metric());
    for (std::size_t row = 0; row < values.size(); ++row) add(profile().row_stacks()[row], values[row]);
    return below;
  }
  for (const Member& member : entries_[index_of(id)].members) {
    if (direction_ == Direction::bottom_up) {
      add(tree.parent(member.stack), member.weight);
    } else {
      stacks_->for_each_child(member.stack, [&](StackId child) { add(child, stacks_->total(child)); });
    }
  }
  return below;
}

CallTree::Children CallTree::children(NodeId id) {
  Entry& parent = entries_[index_of(id)];
  if (parent.children) return *parent.children;

  std::vector<Member> below = members_below(id);
  parent.members = std::vector<Member>();
  std::ranges::sort(below, {}, [](const Member& member) {
    return std::uint64_t{index_of(member.function)} << 32 | index_of(member.stack);
  });
  Children made{.first = static_cast<std::uint32_t>(entries_.size())};
  for (const Member& member : below) {
    if (made.count == 0 || entries_.back().node.function != member.function) {
      entries_.push_back({.node = {member.function, id, parent.node.depth + 1, true}});
      ++made.count;
    }
    Entry& entry = entries_.back();
    entry.node.total += member.weight;
    entry.node.inlined =
        entry.node.inlined && profile().frame(profile().stacks().frame(member.stack)).type.inlined;
    if (!entry.members.empty() && entry.members.back().stack == member.stack) {
      entry.members.back().weight += member.weight;
    } else {
      entry.members.push_back(member);
    }
  }
  parent.children = made;
  return made;
}

std::optional<NodeId> CallTree::child(NodeId id, FunctionId function) {
  const Children range = children(id);
  const auto first = entries_.begin() + range.first;
  const auto last = first + range.count;
  const auto found =
      std::partition_point(first, last, [&](const Entry& entry) { return entry.node.function < function; });
  if (found == last || found->node.function != function) return std::nullopt;
  return static_cast<NodeId>(found - entries_.begin());
}

std::int64_t CallTree::self(NodeId id) {
  const Children range = children(id);
  std::int64_t rest = (*this)[id].total;
  for (std::size_t position = 0; position < range.count; ++position) rest -= (*this)[range[position]].total;
  return rest;
}

std::vector<NodeId> CallTree::path_to(NodeId id) const {
  std::vector<NodeId> path;
  for (; id != NodeId::root; id = (*this)[id].parent) path.push_back(id);
  std::ranges::reverse(path);
  return path;
}

}  // namespace flamewright
