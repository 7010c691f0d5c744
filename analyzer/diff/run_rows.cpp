#include "analyzer/diff/run_rows.hpp"

#include <utility>

namespace flamewright {

RunRows::RunRows(const StackTree& tree, std::vector<RunRow> rows, std::size_t run_count)
    : rows_(rows.size()), ranges_(tree.size()), run_count_(run_count) {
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
}

Series RunRows::weights_below(StackId stack) const {
  Series weights(run_count_);
  for (const RunRow& row : below(stack)) weights[row.run] += row.weight;
  return weights;
}

}  // namespace flamewright
