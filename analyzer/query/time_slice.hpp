#pragma once

#include <limits>
#include <span>

#include "analyzer/query/waits.hpp"

namespace flamewright {

// Nanoseconds, the end excluded.
struct TimeRange {
  std::int64_t begin = std::numeric_limits<std::int64_t>::min();
  std::int64_t end = std::numeric_limits<std::int64_t>::max();

  bool holds(std::int64_t time) const { return time >= begin && time < end; }
  bool operator==(const TimeRange&) const = default;
};

// The part of a profile within a range of time, as a profile of its own that starts where the range does.
// The profile must have times. A gauge has only one reading, at the profile's end, so it is left whole.
class TimeSlice {
 public:
  TimeSlice(const Profile& profile, const TimeRange& range);

  bool holds(std::size_t row) const;
  // Shortens, in the row's `values`, a wait that straddles an edge, and leaves only the gauges of a row that
  // is outside. Returns the row's time in the slice.
  std::int64_t cut(std::size_t row, std::span<std::int64_t> values) const;
  // With the slice's own start, duration and counts of samples.
  Metadata metadata() const;

 private:
  bool is_in_range(std::size_t row) const;
  std::int64_t wait_inside(std::size_t row) const;
  SampleCounters counters_inside(const SampleCounters& recorded) const;

  const Profile* profile_;
  TimeRange range_;
  std::int64_t origin_;
  Waits waits_;
  std::vector<MetricId> gauges_;
};

}  // namespace flamewright
