#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "analyzer/model/stack_tree.hpp"

namespace flamewright {

// The nodes of a stack tree, grouped by a function that goes with each.
class NodeIndex {
 public:
  template <class FunctionOf>
  NodeIndex(const StackTree& tree, std::size_t function_count, const FunctionOf& function_of)
      : starts_(function_count + 1), nodes_(tree.size() - 1) {
    for (std::size_t node = 1; node < tree.size(); ++node)
      ++starts_[index_of(function_of(static_cast<StackId>(node)))];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t node = tree.size() - 1; node > 0; --node)
      nodes_[--starts_[index_of(function_of(static_cast<StackId>(node)))]] = static_cast<StackId>(node);
  }

  // In rising order.
  std::span<const StackId> operator[](FrameId function) const {
    const std::size_t start = starts_[index_of(function)];
    return std::span(nodes_).subspan(start, starts_[index_of(function) + 1] - start);
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<StackId> nodes_;
};

}  // namespace flamewright
