#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/query/time_slice.hpp"

// Questions to a profile from `record --mode heap`.
namespace flamewright {

struct HeapMetrics {
  MetricId alloc_space, alloc_objects, inuse_space, peak_space, freed_space, short_lived_objects;

  // Empty for any other profile.
  static std::optional<HeapMetrics> of(const Profile& profile);
};

// What was allocated, live at the peak and live at the end, as a sentence. Empty for any other profile.
std::string describe_heap(const Profile& profile);

// The most bytes that were live in each of equal slices of time. The profile must have times.
std::vector<std::int64_t> live_bytes(const Profile& profile, const HeapMetrics& heap, TimeRange range,
                                     std::size_t slices);

}  // namespace flamewright
