#pragma once

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// Works out each step's figures, changes and checks from its runs, and a sweep's curves. The run is the unit:
// intervals and tests come from the spread between repeats.
void summarise(tuning::Results& results, const Strings& swept);

tuning::Shift shift_between(const tuning::Step& before, const tuning::Step& after,
                            double tuning::Run::* figure);

}  // namespace flamewright::lab
