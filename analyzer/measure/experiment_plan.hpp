#pragma once

#include <array>
#include <functional>

#include "analyzer/base/observer.hpp"
#include "analyzer/diff/comparison.hpp"
#include "analyzer/measure/timed_loop.hpp"

namespace flamewright {

// What to measure. Arrays are by Side.
struct ExperimentPlan {
  std::array<ShellCommand, 2> commands;
  std::optional<TimedLoop> loop;  // in their place
  std::string name;               // for the reports, in place of the command
  std::array<std::string, 2> commits;
  std::int64_t runs = 0;      // 0 adds pairs until the limit is decided or the time is used up
  std::int64_t max_time = 0;  // nanoseconds; 0 for the default
  std::int64_t warm_ups = 1;
  bool interleave = false;
  std::string mode = "cpu";
  std::int64_t frequency_hz = 1'999;
  std::int64_t work = 0;  // units that one run does, unless it writes that to `work_file`
  std::string work_file;
  std::string work_unit;
  CompareOptions options;
  // Reads a saved run as the comparison will, with any selection applied.
  std::function<Profile(const std::string& path, Observer& observer)> load;
};

}  // namespace flamewright
