#pragma once

#include <string>
#include <vector>

#include "analyzer/diff/findings.hpp"

// How far a comparison can be trusted.
namespace flamewright {

// With fewer on both sides together, only a gross change is significant.
inline constexpr std::size_t kEnoughRuns = 6;

// How many more samples the smaller side needs for a new function as large as the limit to show. 0 when the
// totals are exact, since the verdict then needs no samples.
std::int64_t samples_lacking(const Runs& runs, const CompareOptions& options);

// A sentence for each thing that limits trust: few runs or samples, or sides that were recorded differently.
std::vector<std::string> warnings_about(const CostMatrix& matrix, Basis basis, const CompareOptions& options);

// For each new function among the causes whose caller may have lost as much as it costs.
void warn_of_possible_splits(const CostMatrix& matrix, const Normaliser& normaliser,
                             const std::vector<DiffFinding>& findings, std::vector<std::string>& warnings);

// For commands that were taken to do the same work in each run, but seem to choose how much they do.
void warn_of_fixed_time(Comparison& comparison);

}  // namespace flamewright
