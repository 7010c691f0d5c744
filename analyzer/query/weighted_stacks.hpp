#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "analyzer/model/profile.hpp"

namespace flamewright {

// A profile's prefix tree, with the weight that passes through each node and the way down from it.
// The profile must outlive it. Threads may share it.
class WeightedStacks {
 public:
  WeightedStacks(const Profile& profile, MetricId metric);
  explicit WeightedStacks(const Profile& profile) : WeightedStacks(profile, profile.default_metric()) {}

  const Profile& profile() const { return *profile_; }
  MetricId metric() const { return metric_; }

  // Of the stacks that start with this one. That of the root is the whole profile's.
  std::int64_t total(StackId stack = StackId::root) const { return totals_[index_of(stack)]; }

  // Children that weigh nothing are left out.
  template <class Visit>
  void for_each_child(StackId parent, const Visit& visit) const {
    const StackTree& tree = profile_->stacks();
    const auto next = static_cast<StackId>(index_of(parent) + 1);
    if (index_of(next) < tree.size() && tree.parent(next) == parent && total(next) != 0) visit(next);
    if (!has_branches_[index_of(parent)]) return;
    auto branch = std::ranges::lower_bound(branches_, std::pair(parent, StackId::root));
    for (; branch != branches_.end() && branch->first == parent; ++branch) visit(branch->second);
  }

  // Depth first below the root: `enter` before a node's children, `leave` after them.
  template <class Enter, class Leave>
  void walk(const Enter& enter, const Leave& leave) const {
    std::vector<std::pair<StackId, bool>> pending;
    const auto schedule = [&](StackId child) { pending.emplace_back(child, false); };
    for_each_child(StackId::root, schedule);
    while (!pending.empty()) {
      const StackId stack = pending.back().first;
      if (std::exchange(pending.back().second, true)) {
        pending.pop_back();
        leave(stack);
      } else {
        enter(stack);
        for_each_child(stack, schedule);
      }
    }
  }

 private:
  const Profile* profile_;
  MetricId metric_;
  std::vector<std::int64_t> totals_;
  // Parent and child, for the few children that do not directly follow their parent.
  std::vector<std::pair<StackId, StackId>> branches_;
  std::vector<bool> has_branches_;
};

}  // namespace flamewright
