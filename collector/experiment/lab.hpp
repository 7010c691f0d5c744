#pragma once

#include <functional>
#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

struct LabOptions {
  std::string directory;
  Strings overrides;  // as given to read_plan()
  bool restart = false;
  Strings skipped;
  std::string confirmed;  // the manual step that has been done
  bool allow_host_changes = false;
  std::string host_root;
  bool sudo_recorder = false;
  std::function<void(const tuning::Step&)> on_skip;
  // The run is the step's last, and number `done` of `total` in this stage.
  std::function<void(const tuning::Step&, std::size_t done, std::size_t total, double seconds_left)> on_run;
};

// Makes the runs that the directory still lacks, up to the next manual step, and writes the reports.
// Throws Error; the runs made by then are kept.
tuning::Results run_plan(const Plan& plan, const LabOptions& options, Observer& observer);

}  // namespace flamewright::lab
