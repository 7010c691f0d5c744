#pragma once

#include "collector/experiment/drive/runner.hpp"

namespace flamewright::lab {

// Makes the trials that the plan's budget still allows. Then it measures the winner afresh against the start,
// and against itself with each knob put back.
void run_search(Runner& runner);

}  // namespace flamewright::lab
