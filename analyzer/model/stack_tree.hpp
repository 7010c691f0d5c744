#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "analyzer/model/ids.hpp"

namespace flamewright {

// All stacks as a prefix tree: a stack is its innermost frame and the stack of its caller.
// A parent's id is below its children's, so one pass in either direction replaces recursion.
class StackTree {
 public:
  // The stack of `frame` called from `parent`, added if it is new.
  StackId child(StackId parent, FrameId frame) {
    // Most nodes directly follow their parent. Those are found by position and take no room in the index.
    const std::size_t next = index_of(parent) + 1;
    if (next == nodes_.size()) return append(parent, frame);
    if (nodes_[next].parent == parent && nodes_[next].frame == frame) return static_cast<StackId>(next);
    return branch(parent, frame);
  }

  // Neither has a meaning for StackId::root, the empty stack.
  StackId parent(StackId stack) const { return nodes_[index_of(stack)].parent; }
  FrameId frame(StackId stack) const { return nodes_[index_of(stack)].frame; }

  // Replaces `frames` with the stack's, outermost first.
  void frames_of(StackId stack, std::vector<FrameId>& frames) const;

  std::size_t size() const { return nodes_.size(); }

  // Frees what only child() needs, which must not be called afterwards.
  void seal() { branches_ = {}; }

 private:
  struct Node {
    StackId parent;
    FrameId frame;
  };

  StackId append(StackId parent, FrameId frame);
  StackId branch(StackId parent, FrameId frame);

  std::vector<Node> nodes_{Node{}};
  absl::flat_hash_map<std::uint64_t, StackId> branches_;
};

}  // namespace flamewright
