#pragma once

#include "analyzer/model/profile.hpp"

namespace flamewright {

enum class MetricKind : std::uint8_t {
  time,     // on the CPU, on and off it, or in clock cycles
  waiting,  // time, all of it off the CPU
  memory,
  events,  // occurrences of anything else, such as page faults or calls
};

// By the metric's unit, or else by the standard name of what it counts. A count of samples has the kind of
// the event that was sampled, and `time` when that is not known, as in folded stacks.
MetricKind kind_of_metric(const Profile& profile, MetricId id);

}  // namespace flamewright
