#pragma once

#include <string>
#include <vector>

#include "analyzer/diff/runs.hpp"

// How far a comparison can be trusted.
namespace flamewright {

// With fewer on both sides together, only a gross change is significant.
inline constexpr std::size_t kEnoughRuns = 6;

// How many more samples the smaller side needs for a new function of this many points to show.
std::int64_t samples_lacking(const Runs& runs, double points);

// A sentence for each thing that limits trust: few runs or samples, or sides that were recorded differently.
std::vector<std::string> trust_warnings(const Runs& runs, Basis basis, double points);

std::optional<std::int64_t> count_samples(std::span<const Run> runs);

}  // namespace flamewright
