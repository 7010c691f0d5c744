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
    return follows(parent, frame) ? static_cast<StackId>(next) : branch(parent, frame);
  }
  // The same, but StackId::root if it is new.
  StackId find_child(StackId parent, FrameId frame) const {
    if (follows(parent, frame)) return static_cast<StackId>(index_of(parent) + 1);
    const auto found = branches_.find(key_of(parent, frame));
    return found == branches_.end() ? StackId::root : found->second;
  }
  // Each starts one of the two reads of memory that finding a child takes.
  void prefetch(StackId parent) const { __builtin_prefetch(nodes_.data() + index_of(parent) + 1); }
  void prefetch_child(StackId parent, FrameId frame) const {
    if (!follows(parent, frame)) branches_.prefetch(key_of(parent, frame));
  }

  // Neither has a meaning for StackId::root, the empty stack.
  StackId parent(StackId stack) const { return nodes_[index_of(stack)].parent; }
  FrameId frame(StackId stack) const { return nodes_[index_of(stack)].frame; }

  // Replaces `frames` with the stack's, outermost first.
  void frames_of(StackId stack, std::vector<FrameId>& frames) const;

  std::size_t size() const { return nodes_.size(); }

  // Frees what only finding children needs, which must not be done afterwards.
  void seal() { branches_ = {}; }

 private:
  struct Node {
    StackId parent;
    FrameId frame;
  };

  static std::uint64_t key_of(StackId parent, FrameId frame) {
    return index_of(parent) << 32 | index_of(frame);
  }
  bool follows(StackId parent, FrameId frame) const {
    const std::size_t next = index_of(parent) + 1;
    return next < nodes_.size() && nodes_[next].parent == parent && nodes_[next].frame == frame;
  }
  StackId append(StackId parent, FrameId frame);
  StackId branch(StackId parent, FrameId frame);

  std::vector<Node> nodes_{Node{}};
  absl::flat_hash_map<std::uint64_t, StackId> branches_;
};

}  // namespace flamewright
