#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/time.hpp"
#include "collector/experiment/plan/knobs.hpp"
#include "collector/experiment/plan/load_plan.hpp"
#include "collector/experiment/plan/search_plan.hpp"

// A tuning plan. docs/plans.md describes its file. Commands and most strings may hold placeholders.
namespace flamewright::lab {

inline constexpr std::int64_t kMostRepeats = 1000;
inline constexpr std::int64_t kHighestFrequency = 100'000;

struct PlannedStep {
  std::string name;
  std::string description;
  Knobs changes;
  std::string manual;  // what a person must do first
  Strings rules;       // of `advise`, whose cost this step should remove
  bool weakens_security = false;
};

struct Timing {
  std::int64_t duration = 5 * kNanosPerSecond;
  std::int64_t warm_up = kNanosPerSecond;
  std::int64_t repeats = 3;
  std::int64_t frequency = 499;  // 0 records nothing
  std::optional<std::int64_t> pairs;

  // `pairs`, or else as many as fit in about 25 seconds.
  std::int64_t pair_count() const;
};

struct ServerPlan {
  Strings command;
  std::string host = "127.0.0.1";
  std::int64_t port = 0;  // 0 takes a free one
  std::string ready_url;
  Strings ready_command;  // with neither, the server is ready when it accepts a connection
  std::int64_t ready_timeout = 60 * kNanosPerSecond;
  std::map<std::string, std::string> files;
  std::string stats_url;
  std::string requests_selector;
  std::map<std::string, std::string> expected;  // by selector
};

// No more than `workers` requests are served at once, and each holds its worker for the service time.
struct CeilingPlan {
  std::string workers;
  std::string service_time;
  std::string busy_seconds_selector;  // the workers' measured time, which then replaces service_time
};

struct Plan {
  std::string path;
  std::string text;
  std::string name;
  std::string description;
  Timing timing;
  std::string network;  // "host", "loopback" or "veth"
  bool interleave = false;
  std::string objective;  // "throughput", "cpu" or "p99"; empty takes a gain in either of the first two
  ServerPlan server;
  LoadPlan load;
  CeilingPlan ceiling;
  Knobs knobs;
  std::vector<PlannedStep> steps;
  Strings swept;  // empty when the steps are cumulative
  std::optional<SearchPlan> search;
};

}  // namespace flamewright::lab
