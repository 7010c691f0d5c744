#include "analyzer/query/weighted_stacks.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace flamewright {

WeightedStacks::WeightedStacks(const Profile& profile, MetricId metric)
    : profile_(&profile), metric_(metric), totals_(profile.stacks().size()), has_branches_(totals_.size()) {
  const auto stacks = profile.row_stacks();
  const auto values = profile.row_values(metric);
  for (std::size_t row = 0; row < stacks.size(); ++row) totals_[index_of(stacks[row])] += values[row];

  for (std::size_t node = totals_.size() - 1; node > 0; --node) {
    if (totals_[node] == 0) continue;
    const StackId parent = profile.stacks().parent(static_cast<StackId>(node));
    totals_[index_of(parent)] += totals_[node];
    if (index_of(parent) + 1 == node) continue;
    branches_.emplace_back(parent, static_cast<StackId>(node));
    has_branches_[index_of(parent)] = true;
  }
  const auto key = [](const auto& branch) { return index_of(branch.first) << 32 | index_of(branch.second); };
  boost::sort::pdqsort_branchless(branches_.begin(), branches_.end(),
                                  [&](const auto& a, const auto& b) { return key(a) < key(b); });
}

}  // namespace flamewright
