#pragma once

#include "analyzer/base/observer.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/drive/options.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// Makes the runs that the directory still lacks, up to the next manual step, and writes the reports.
// Throws Error; the runs made by then are kept.
tuning::Results run_plan(const Plan& plan, const LabOptions& options, Observer& observer);

}  // namespace flamewright::lab
