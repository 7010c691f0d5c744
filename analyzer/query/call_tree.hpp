#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "analyzer/query/function_table.hpp"
#include "analyzer/query/weighted_stacks.hpp"

namespace flamewright {

enum class NodeId : std::uint32_t { root = 0 };

enum class Direction : std::uint8_t {
  top_down,   // a node's children are what it calls
  bottom_up,  // the root's children are where samples fell; their children are their callers
};

// Stacks merged by function. A node's children are worked out when first asked for, so a view pays only for
// what it shows. That makes it unfit for two threads at once. Both arguments must outlive it.
class CallTree {
 public:
  struct Node {
    FunctionId function{};  // no meaning for the root
    NodeId parent{};
    std::uint32_t depth = 0;  // 0 for the root
    bool inlined = false;     // in every stack that passes here
    std::int64_t total = 0;
  };

  // Consecutive ids, in order of function id and so of name.
  struct Children {
    std::uint32_t first = 0;
    std::uint32_t count = 0;

    NodeId operator[](std::size_t position) const { return static_cast<NodeId>(first + position); }
  };

  CallTree(const WeightedStacks& stacks, const FunctionTable& functions,
           Direction direction = Direction::top_down);

  const Profile& profile() const { return stacks_->profile(); }
  const WeightedStacks& stacks() const { return *stacks_; }
  const FunctionTable& functions() const { return *functions_; }

  // References stay valid as the tree grows.
  const Node& operator[](NodeId id) const { return entries_[index_of(id)].node; }
  const Function& function(NodeId id) const { return (*functions_)[(*this)[id].function]; }

  Children children(NodeId id);
  std::optional<NodeId> child(NodeId id, FunctionId function);
  // The weight that goes no further than this node.
  std::int64_t self(NodeId id);

  // From below the root to `id`.
  std::vector<NodeId> path_to(NodeId id) const;

 private:
  // A node of the prefix tree that was merged into one of ours, and the weight that it brought.
  struct Member {
    FunctionId function;
    StackId stack;
    std::int64_t weight;
  };

  struct Entry {
    Node node;
    std::optional<Children> children;
    std::vector<Member> members;  // until the children are known
  };

  std::vector<Member> members_below(NodeId id) const;

  const WeightedStacks* stacks_;
  const FunctionTable* functions_;
  Direction direction_;
  std::deque<Entry> entries_;
};

}  // namespace flamewright
