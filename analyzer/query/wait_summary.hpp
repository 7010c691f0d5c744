#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/query/wait_causes.hpp"

// Where the threads of an off-CPU or wall-clock profile waited, and for what. Times are in nanoseconds.
namespace flamewright {

struct WaitTotal {
  std::int64_t blocked = 0;
  std::int64_t waits = 0;    // 0 when the profile does not say, as is the next
  std::int64_t longest = 0;  // of those that were sampled
};

// Code that waited or woke, with the blocked time that it had a part in.
struct WaitParty {
  std::string thread;             // only of a waker
  std::vector<std::string> path;  // innermost first
  std::int64_t blocked = 0;
};

struct WaitPlace {
  WaitCause cause = WaitCause::other;
  std::vector<std::string> path;
  WaitTotal total;
  std::vector<WaitParty> wakers;
};

struct ContendedLock {
  std::string name;
  WaitTotal total;
  std::vector<WaitParty> waiters;
  std::vector<WaitParty> releasers;
};

// Each list is heaviest first. Only `idle` and `idle_places` hold the time of idle threads.
struct WaitSummary {
  std::optional<std::int64_t> running;  // empty when it was not recorded, as is the next
  std::optional<std::int64_t> ready;
  std::int64_t blocked = 0;
  std::vector<std::pair<WaitCause, std::int64_t>> causes;
  std::vector<WaitPlace> places;
  std::vector<ContendedLock> locks;
  std::int64_t idle_threads = 0;
  std::int64_t idle = 0;
  std::vector<WaitParty> idle_places;

  std::int64_t total() const { return running.value_or(0) + ready.value_or(0) + blocked; }
};

// Whether the default metric is time, some of it off the CPU.
bool measures_waits(const Profile& profile);

// By ThreadId: those that spent all but a twentieth of the profile in one wait for work. None without times,
// or when that is true of every thread.
std::vector<bool> idle_threads(const Profile& profile, WaitClassifier& classifier);

// Empty unless measures_waits().
std::optional<WaitSummary> summarise_waits(const Profile& profile);

}  // namespace flamewright
