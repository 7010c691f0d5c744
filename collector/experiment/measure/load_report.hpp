#pragma once

#include <string>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/load_plan.hpp"

namespace flamewright::lab {

// The part of a run that the load tool tells, which ran for `seconds`. The output of `flamewright-load
// --json` and of wrk is understood among any other lines, and the plan's selectors read any other. `requests`
// is 0 when the tool gives only a rate. Throws Error, with the field that is missing.
tuning::Run read_load_report(const std::string& output, const LoadPlan& load, double seconds);

}  // namespace flamewright::lab
