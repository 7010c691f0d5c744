#pragma once

#include <algorithm>

#include "analyzer/resolve/runtime/target.hpp"

// The JVM frees code and classes, and puts others at the same addresses, while a sample waits to be unwound.
// These rules say for how long what was read is believed. All times are those of samples.
namespace flamewright::hotspot {

// Less than it takes to collect a class, load another and run it.
inline constexpr std::uint64_t kBetweenChecks = 1'000'000;
// Far more than a sample usually waits.
inline constexpr std::uint64_t kLongestWait = 250'000'000;

inline std::uint64_t nanos_between(std::int64_t one, std::int64_t other) {
  return static_cast<std::uint64_t>(std::max(one, other)) - static_cast<std::uint64_t>(std::min(one, other));
}

// The time to note for a read that serves a sample at `now`: at most kLongestWait before the read itself,
// however far the recorder has fallen behind.
inline std::int64_t time_of_read(const Target& target, std::int64_t now) {
  return std::max(now, target.read_time() - static_cast<std::int64_t>(kLongestWait));
}

// Of an entry in a cache.
struct Freshness {
  std::int64_t checked = 0;  // when it was last found unchanged
  // When it was first read, if something else may have had its address just before.
  std::optional<std::int64_t> suspected;

  bool is_in_doubt(std::int64_t now) const {
    return suspected && (now < *suspected || nanos_between(now, *suspected) <= kLongestWait);
  }
  // If so and it has been replaced, samples that are still waiting may be of either.
  bool was_in_use(std::int64_t now) const;
};

// Watches a counter that the JVM raises after the last use of something and before freeing it. While that is
// still, one read checks a whole cache. Without a counter, each entry is checked for itself.
class FreeCounter {
 public:
  FreeCounter(Target& target, std::optional<std::uint64_t> address) : target_(target), address_(address) {}

  bool needs_check(const Freshness& entry, std::int64_t now);
  // Whether an entry may serve the last samples of a process that has ended.
  bool outlasts_process(const Freshness& entry, std::int64_t now) const;
  // Whether what has just been read may have replaced what a sample at `now` ran.
  bool may_have_freed_since(std::int64_t now);

 private:
  void look(std::int64_t now);
  bool was_read_for(std::int64_t now) const;

  Target& target_;
  std::optional<std::uint64_t> address_, value_;
  std::optional<std::int64_t> first_read_, looked_, changed_;
  std::int64_t last_read_ = 0;
};

}  // namespace flamewright::hotspot
