#include "analyzer/diff/run_rows.hpp"

#include <utility>

namespace flamewright {

RunRows::RunRows(const StackTree& tree, std::vector<RunRow> rows, std::size_t run_count)
    : rows_(rows.size()), ranges_(tree.size()), run_count_(run_count), block_size_(64 * run_count) {
  for (const RunRow& row : rows) ++ranges_[index_of(row.stack)].count;
  for (std::size_t node = ranges_.size() - 1; node > 0; --node)
    ranges_[index_of(tree.parent(static_cast<StackId>(node)))].count += ranges_[node].count;

  // Children take their places from the end of their parent's range, which leaves its start for its own rows.
  std::vector<std::uint32_t> ends(ranges_.size());
  ends[0] = ranges_[0].count;
  for (std::size_t node = 1; node < ranges_.size(); ++node) {
    std::uint32_t& parent_end = ends[index_of(tree.parent(static_cast<StackId>(node)))];
    ends[node] = parent_end;
    parent_end -= ranges_[node].count;
    ranges_[node].first = parent_end;
  }
  for (const RunRow& row : std::exchange(rows, {})) rows_[--ends[index_of(row.stack)]] = row;

  block_weights_.resize(rows_.size() / block_size_ + 1, Series(run_count));
  for (const RunRow& row : rows_) block_weights_[position_of(row) / block_size_][row.run] += row.weight;
}

Series RunRows::weights_below(StackId stack) const {
  Series weights(run_count_);
  const Range& range = ranges_[index_of(stack)];
  for (std::size_t position = range.first, end = position + range.count; position < end;) {
    if (end - position >= block_size_ && position % block_size_ == 0) {
      add_to(weights, block_weights_[position / block_size_]);
      position += block_size_;
    } else {
      weights[rows_[position].run] += rows_[position].weight;
      ++position;
    }
  }
  return weights;
}

}  // namespace flamewright
