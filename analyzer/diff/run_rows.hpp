#pragma once

#include <span>
#include <vector>

#include "analyzer/diff/runs.hpp"

namespace flamewright {

// The weight of one stack in one run.
struct RunRow {
  StackId stack{};
  std::uint32_t run = 0;
  double weight = 0;
};

// The rows of all runs, ordered so that those below any node of the stack tree lie together, its own first.
// Nothing is kept for each node and run, which is what lets many large runs fit.
class RunRows {
 public:
  RunRows(const StackTree& tree, std::vector<RunRow> rows, std::size_t run_count);

  std::span<const RunRow> below(StackId stack = StackId::root) const {
    const Range& range = ranges_[index_of(stack)];
    return std::span(rows_).subspan(range.first, range.count);
  }
  std::size_t position_of(const RunRow& row) const { return static_cast<std::size_t>(&row - rows_.data()); }

  Series weights_below(StackId stack) const;

 private:
  struct Range {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  std::vector<RunRow> rows_;
  std::vector<Range> ranges_;
  std::size_t run_count_;
  // The sums of blocks of rows, so that a wide node does not add up each of its rows.
  std::size_t block_size_;
  std::vector<Series> block_weights_;
};

}  // namespace flamewright
