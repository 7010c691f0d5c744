#pragma once

#include <optional>
#include <string>

#include "analyzer/measure/turns.hpp"

// Whether turns would give a wrong result. Each reason completes "Measured in plain runs, because ...".
namespace flamewright {

using PairOfRuns = std::array<MeasuredRun, 2>;  // the base, then the head

inline constexpr std::array<std::string_view, 2> kSideNames{"base", "head"};

// Whether it was blocked for more than a glance can mistake.
bool waits_notably(const ResourceUsage& usage);

// From a pair of plain runs.
std::optional<std::string> reason_to_avoid_turns(const PairOfRuns& plain);
Clock::duration turn_length(const PairOfRuns& plain);
// Whether neither side could use a second CPU, so that both may be held to one.
bool fits_one_cpu(const PairOfRuns& plain);

// From a pair that ran in turns, beside the plain one.
std::optional<std::string> distortion_by_turns(const PairOfRuns& plain, const PairOfRuns& in_turns);

}  // namespace flamewright
