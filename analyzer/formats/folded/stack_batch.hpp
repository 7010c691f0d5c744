#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// A small prefix tree that is added to a profile's large one. Following one stack down that tree waits for
// memory at each frame, so the nodes that it has already are found a level at a time.
class StackBatch {
 public:
  using Node = std::uint32_t;  // 0 is the root

  void clear();
  // Adds a stack that has its first `shared` frames in common with the one before, and returns its end.
  Node add(std::size_t shared, std::size_t depth);

  // `frames` has one for each node but the root, in the order in which they were added.
  void add_to(ProfileBuilder& builder, std::span<const FrameId> frames);
  StackId stack(Node node) const { return stacks_[node]; }

 private:
  struct Links {
    Node parent = 0, first_child = 0, next_sibling = 0;
  };

  std::vector<Links> links_{1};
  std::vector<Node> path_{0};  // of the stack added last, by depth
  std::vector<StackId> stacks_;
};

}  // namespace flamewright
