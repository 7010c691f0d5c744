#pragma once

#include <algorithm>
#include <cstdint>

// The JVM frees code and classes, and puts others at the same addresses, while a sample waits to be unwound.
// These rules say for how long what was read is believed. All times are those of samples.
namespace flamewright::hotspot {

// Less than it takes to collect a class, load another and run it.
inline constexpr std::uint64_t kBetweenChecks = 5'000'000;
// Far more than a sample usually waits.
inline constexpr std::uint64_t kLongestWait = 250'000'000;

inline std::uint64_t nanos_between(std::int64_t one, std::int64_t other) {
  return static_cast<std::uint64_t>(std::max(one, other)) - static_cast<std::uint64_t>(std::min(one, other));
}

// Of an entry in a cache.
struct Freshness {
  std::int64_t checked = 0;  // when it was last found unchanged

  bool needs_check(std::int64_t now) const { return nanos_between(now, checked) > kBetweenChecks; }
  // Whether it may serve the last samples of a process that has ended.
  bool outlasts_process(std::int64_t now) const { return nanos_between(now, checked) <= kLongestWait; }
  // If so and it has been replaced, samples that are still waiting may be of either.
  bool was_in_use(std::int64_t now) const { return nanos_between(now, checked) <= 4 * kLongestWait; }
};

inline bool may_precede_change(std::int64_t now, std::int64_t change_noticed) {
  return nanos_between(now, change_noticed) <= kLongestWait;
}

}  // namespace flamewright::hotspot
