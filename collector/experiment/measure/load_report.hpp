#pragma once

#include <optional>
#include <string>

#include "analyzer/tuning/results.hpp"

namespace flamewright::lab {

// The part of a run that the load generator tells. Takes the output of `flamewright-load --json` or of wrk,
// among any other lines. Empty when it is neither.
std::optional<tuning::Run> read_load_report(const std::string& output);

}  // namespace flamewright::lab
