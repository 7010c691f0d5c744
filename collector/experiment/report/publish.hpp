#pragma once

#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// Writes each step's flame graph and diff under graphs/, the chart and the reports. Notes in `results` the
// graphs' paths, each diff's verdict, and the saving that `advise` predicted.
void publish(const Plan& plan, const std::string& directory, tuning::Results& results, Observer& observer);

}  // namespace flamewright::lab
