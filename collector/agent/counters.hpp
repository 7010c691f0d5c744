#pragma once

#include <atomic>
#include <cstdint>

namespace flamewright {

// What the agent's threads count, for its metrics.
struct AgentCounters {
  using Count = std::atomic<std::int64_t>;

  Count samples;
  Count lost_samples;

  Count slices_unsymbolized;
  Count slices_written;
  Count write_failures;
  Count slices_waiting;  // closed, and in memory until the disk takes them
  Count slices_dropped;  // closed, and never written

  Count slices_pushed;
  Count push_failures;   // requests that are to be tried again
  Count slices_refused;  // by the server, for good
  Count slices_skipped;  // too old, deleted or unreadable when their turn came
};

}  // namespace flamewright
