#pragma once

#include <optional>
#include <vector>

#include "collector/experiment/judge/shift.hpp"

namespace flamewright::lab {

// Measured steps, each compared with the one before.
using Line = std::vector<tuning::Step*>;

// The figure in which `after` gains on `before` beyond noise, as one of `among` steps that were tried. With
// no objective it is throughput, or else CPU per request if no throughput is lost.
std::optional<Figure> figure_gained(const tuning::Results& results, const tuning::Step& before,
                                    const tuning::Step& after, const std::string& objective,
                                    std::size_t among = 1);

// `step` as the best, with its change in `figure` from `against`.
tuning::Best best_against(const tuning::Results& results, const tuning::Step& against,
                          const tuning::Step& step, Figure figure, std::size_t among = 1);

// The step that gains the most on the first, or else the first. A step with more errors than it never wins.
tuning::Best winning_step(const tuning::Results& results, const Line& line, const std::string& objective);

}  // namespace flamewright::lab
