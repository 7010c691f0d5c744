#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/model/metadata.hpp"

namespace flamewright {

// Everything that can make a profile say less than happened. Totals, from which a slice's are a difference.
struct Shortfalls {
  std::int64_t kept = 0;
  std::int64_t lost = 0;
  std::int64_t skipped = 0;
  std::int64_t lost_side_band = 0;
  std::int64_t missed_periods = 0;
  std::int64_t throttles = 0;
  std::int64_t invisible = 0;
  std::int64_t thinned = 0;
  std::int64_t late_probes = 0;
  std::int64_t late_cpus = 0;
  std::int64_t failed_cpus = 0;
  std::int64_t cgroup_leavers = 0;
  // CPU time of the targets, as the perf events and the scheduler counted it, and as sampled. A count that
  // can't be compared is 0.
  std::int64_t counted_nanos = 0;
  std::int64_t scheduled_nanos = 0;
  std::int64_t sampled_nanos = 0;

  // How they were sampled.
  bool by_thread = false;  // and not by CPU
  bool user_only = false;

  Shortfalls since(const Shortfalls& earlier) const;
};

// One note for each that matters, with its remedy.
std::vector<Note> explain(const Shortfalls& shortfalls, std::int64_t frequency_hz);

}  // namespace flamewright
