#include "analyzer/model/stack_tree.hpp"

#include <algorithm>
#include <limits>

#include "analyzer/base/error.hpp"

namespace flamewright {

StackId StackTree::append(StackId parent, FrameId frame) {
  if (nodes_.size() == std::numeric_limits<std::uint32_t>::max()) {
    throw Error({}, "more than 4 billion distinct call paths", "Split the input, and read each part alone.");
  }
  nodes_.push_back({parent, frame});
  return static_cast<StackId>(nodes_.size() - 1);
}

StackId StackTree::branch(StackId parent, FrameId frame) {
  const auto [entry, is_new] = branches_.try_emplace(key_of(parent, frame));
  if (is_new) entry->second = append(parent, frame);
  return entry->second;
}

void StackTree::frames_of(StackId stack, std::vector<FrameId>& frames) const {
  frames.clear();
  for (; stack != StackId::root; stack = parent(stack)) frames.push_back(frame(stack));
  std::ranges::reverse(frames);
}

}  // namespace flamewright
