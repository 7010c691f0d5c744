#pragma once

#include <vector>

#include "analyzer/query/filter.hpp"

// When things happened. These need a profile with times, and weigh by its default metric, or by the
// bytes allocated when that is a gauge of the heap.
namespace flamewright {

// From the start of the recording to the end of its last sample or wait. Never empty.
TimeRange time_span(const Profile& profile);

// One thread's activity in equal slices of time, each from 0 to 1. Where weights are time, 1 is the whole
// slice; otherwise it is the heaviest slice of any track.
struct Track {
  ThreadId thread = ThreadId::none;
  std::size_t thread_count = 1;  // more in the last track, when it sums those that did not fit
  std::vector<float> running;
  std::vector<float> waiting;
  std::vector<bool> marked;  // the slices in which a marked stack ran or waited
  // Only in the first track of a heap profile, whose `running` is the live bytes as a share of this.
  std::optional<std::int64_t> most_live_bytes;
};

struct TrackOptions {
  std::vector<bool> marked_stacks;  // by StackId; may be empty
  // For a whole wall-clock profile: a living thread waits whenever it does not run. Its short waits are
  // sampled, so their own times would leave holes.
  bool waits_unless_running = false;
};

// Busiest first over the whole profile, so that the order does not depend on `range`.
std::vector<Track> thread_tracks(const Profile& profile, TimeRange range, std::size_t slices,
                                 std::size_t most_tracks, const TrackOptions& options = {});

// For each of `slices` equal parts of `range`: the stack that one thread had for most of it, or else the
// root.
std::vector<StackId> stacks_over_time(const Profile& profile, ThreadId thread, TimeRange range,
                                      std::size_t slices);

// Time on the CPU, folded so that each column is one period (a second, for most profiles) and each row an
// offset within it. Whatever recurs at that period lines up.
struct HeatMap {
  static constexpr std::size_t kRows = 50;

  std::int64_t origin = 0;
  std::int64_t period = 0;
  std::vector<std::int64_t> weights;  // column by column, and so in order of time
  std::int64_t heaviest = 0;

  std::size_t columns() const { return weights.size() / kRows; }
  TimeRange range_of(std::size_t cell) const;
};

HeatMap heat_map(const Profile& profile);

}  // namespace flamewright
