#pragma once

#include <string>

#include "analyzer/tuning/results.hpp"

namespace flamewright::lab {

// An SVG of throughput and CPU per request, with intervals: bars for steps, or curves for a sweep.
// It suits a file of its own and an HTML page alike.
std::string draw_chart(const tuning::Results& results);

}  // namespace flamewright::lab
