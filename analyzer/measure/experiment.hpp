#pragma once

#include <array>
#include <filesystem>

#include "analyzer/base/observer.hpp"
#include "analyzer/measure/experiment_plan.hpp"

namespace flamewright {

// The saved runs, relative to the experiment's directory.
struct RecordedRuns {
  std::array<std::vector<std::string>, 2> costs;
  std::array<std::vector<std::string>, 2> waits;
};

// Records pairs of runs into `directory`/base and /head, which must be empty or absent. Call it before any
// thread is started. Throws Error when a command fails, or on SIGINT or SIGTERM; the runs saved by then stay.
RecordedRuns run_experiment(const ExperimentPlan& plan, const std::filesystem::path& directory,
                            Observer& observer);

}  // namespace flamewright
