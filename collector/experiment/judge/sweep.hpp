#pragma once

#include "collector/experiment/judge/winner.hpp"
#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// "loops=2,io=read-write": the step's swept knobs, but for the one at `moved`.
std::string held_knobs(const tuning::Step& step, const Strings& swept, std::size_t moved = 0);

// Finds the shape of each line, each knob's effect, and the best combination.
void judge_sweep(tuning::Results& results, const std::vector<Line>& lines, const Strings& swept,
                 const std::string& objective);

}  // namespace flamewright::lab
