#pragma once

#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// Adds profiles up, one at a time, so that only the sum and the newest need be in memory.
// Metrics are matched by name and unit; metadata that differs between the profiles is dropped.
class ProfileMerger {
 public:
  explicit ProfileMerger(RowDetail detail) : builder_(detail) {}

  // Throws Error, without a place, when the profile does not measure what the first one does.
  void add(const Profile& profile);

  // A note on the sum as a whole.
  void add_note(std::string note) { own_notes_.push_back(std::move(note)); }

  Profile build() &&;

 private:
  // Notes that differ only in their figures, of which a day's slices would bring thousands.
  struct LikeNotes {
    std::string first;
    std::int64_t count = 0;
    bool figures_differ = false;
  };

  std::vector<MetricId> match_metrics(const Profile& profile);
  void count_note(const std::string& note);

  ProfileBuilder builder_;
  std::vector<LikeNotes> notes_;
  absl::flat_hash_map<std::string, std::size_t> notes_by_gist_;
  std::vector<std::string> own_notes_;
  std::int64_t added_ = 0;
};

}  // namespace flamewright
