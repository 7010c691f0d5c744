#pragma once

#include <vector>

#include "analyzer/model/builder.hpp"

namespace flamewright {

// Adds profiles up, one at a time, so that only the sum and the newest need be in memory.
// Metrics are matched by name, unit and aggregation; metadata that differs between the profiles is dropped.
// A gauge is not added: it is that of the profile that ended last, or that came last where that is not known.
class ProfileMerger {
 public:
  explicit ProfileMerger(RowDetail detail) : builder_(detail) {}

  // Throws Error, without a place, when the profile does not measure what the first one does.
  void add(const Profile& profile);

  // A note on the sum as a whole.
  void add_note(Note note) { own_notes_.push_back(std::move(note)); }

  Profile build() &&;

 private:
  // Notes of one code and subject, of which a day's slices would bring thousands.
  struct LikeNotes {
    Note first;  // with the sum of their samples
    std::int64_t count = 0;
    bool figures_differ = false;
  };

  std::vector<MetricId> match_metrics(const Profile& profile);
  bool take_gauge(MetricId id, const Profile& profile, MetricId own);
  void count_note(const Note& note);

  ProfileBuilder builder_;
  std::vector<LikeNotes> notes_;
  absl::flat_hash_map<std::pair<std::string, std::string>, std::size_t> note_positions_;
  std::vector<Note> own_notes_;
  absl::flat_hash_map<MetricId, std::uint64_t> gauge_timestamps_;
  std::int64_t added_ = 0;
};

}  // namespace flamewright
