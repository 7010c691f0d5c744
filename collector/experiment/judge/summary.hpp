#pragma once

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// Works out each step's figures, changes and checks from its runs and pairs. For steps that the plan wrote,
// it also finds what each is compared with, the winner, and a sweep's curves and effects.
void summarise(tuning::Results& results, const Strings& swept, const std::string& objective = {});

}  // namespace flamewright::lab
