#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target-server/load/histogram.hpp"
#include "target-server/load/settings.hpp"

namespace flamewright::target {

// What one thread saw, or all of them.
struct Tally {
  std::uint64_t requests = 0;        // responses that arrived in the measured time
  std::uint64_t total_requests = 0;  // with those of the warm-up and the stragglers
  std::uint64_t unsent = 0;          // fell due at a fixed rate, but no connection came free
  std::uint64_t connect_errors = 0, socket_errors = 0, timeouts = 0, bad_statuses = 0, malformed = 0;
  Histogram latency;  // nanoseconds
  double seconds = 0;
  double cpu_seconds = 0;     // from start to end, so it goes with total_requests
  double busiest_thread = 0;  // the share of its time that it spent on a CPU

  void merge(const Tally& other);
  std::uint64_t errors() const {
    return connect_errors + socket_errors + timeouts + bad_statuses + malformed;
  }
};

std::string tally_as_json(const Tally& tally, const LoadSettings& settings);
std::string tally_as_text(const Tally& tally, const LoadSettings& settings);

// Reasons to doubt the figures, each a line.
std::vector<std::string> doubts_about(const Tally& tally);

}  // namespace flamewright::target
