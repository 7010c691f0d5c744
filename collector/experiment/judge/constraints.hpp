#pragma once

#include <string>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/search_plan.hpp"

namespace flamewright::lab {

// Why the step's figures say nothing of its settings: errors, or a setting that took no effect. Else empty.
std::string why_invalid(const tuning::Step& step, const Constraints& constraints);

// The same, or else the constraint that it breaks.
std::string why_unusable(const tuning::Step& step, const Constraints& constraints);

}  // namespace flamewright::lab
