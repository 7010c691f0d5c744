#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/tuning/results.hpp"

// Each check sets a figure against something that did not come down the same pipe.
namespace flamewright::lab {

// A check fails when it fails in any run. When the plan judges `by_cpu`, a fault that bears only on
// throughput is told, and fails nothing.
std::vector<tuning::Check> check_runs(const std::vector<tuning::Run>& runs, bool by_cpu = false);

// The most requests a second that the run's workers, or its fixed rate, allow.
std::optional<double> ceiling_of(const tuning::Run& run);

bool bound_by_cpu(const tuning::Run& run);
// Whether for part of the time neither the server nor its load wanted a CPU.
bool both_sides_wait(const tuning::Run& run);

// What a failure means for the reader.
std::string meaning_of_failure(const std::string& check);

}  // namespace flamewright::lab
