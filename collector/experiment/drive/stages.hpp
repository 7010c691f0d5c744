#pragma once

#include "collector/experiment/drive/runner.hpp"

namespace flamewright::lab {

// Runs the steps or the sweep that the plan wrote, up to the next manual step.
void run_stages(Runner& runner);

}  // namespace flamewright::lab
