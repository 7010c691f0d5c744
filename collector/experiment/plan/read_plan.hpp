#pragma once

#include "collector/experiment/plan/plan.hpp"

namespace flamewright::lab {

// `overrides` are "knob=value", and replace the plan's starting values. Only a plan for --auto may have
// nothing to try. Throws Error, with the line.
Plan read_plan(const std::string& path, const Strings& overrides, bool for_auto = false);

}  // namespace flamewright::lab
