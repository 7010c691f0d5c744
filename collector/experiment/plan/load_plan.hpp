#pragma once

#include <map>
#include <string>

#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// The [load] of a plan. The selectors read the command's output; wrk and flamewright-load need none.
struct LoadPlan {
  Strings command;
  std::string requests, rate, errors;
  std::map<std::string, std::string> latencies;  // by "mean", "p50", "p90", "p99" and "max"
  std::string latency_unit;                      // for those that are selected without one
  std::string pipeline;                          // requests in flight on each connection

  // Whether the command has this placeholder.
  bool names(const std::string& placeholder) const;
};

}  // namespace flamewright::lab
