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

  Profile build() &&;

 private:
  // Notes that differ only in their figures, of which a day's slices would bring thousands.
  struct LikeNotes {
    std::string wording;
    std::string first;
    std::int64_t count = 0;
    bool figures_differ = false;
  };

  std::vector<MetricId> match_metrics(const Profile& profile);
  void add_note(const std::string& note);

  ProfileBuilder builder_;
  std::vector<LikeNotes> notes_;
  bool empty_ = true;
};

}  // namespace flamewright
