#pragma once

#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// Adds profiles up, one at a time, so that only the sum and the newest need be in memory.
// Metrics are matched by name and unit; facts that differ between the profiles are dropped.
class ProfileMerger {
 public:
  explicit ProfileMerger(RowDetail detail) : builder_(detail) {}

  // Throws Error, without a place, when the profile does not measure what the first one does.
  void add(const Profile& profile);

  RunFacts& facts() { return builder_.facts(); }

  Profile build() && { return std::move(builder_).build(); }

 private:
  std::vector<MetricId> match_metrics(const Profile& profile);

  ProfileBuilder builder_;
  bool empty_ = true;
};

}  // namespace flamewright
