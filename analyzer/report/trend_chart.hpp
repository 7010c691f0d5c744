#pragma once

#include <span>

#include "analyzer/trend/trend.hpp"

namespace flamewright {

// A commit's short id, or a timestamp as it is.
std::string point_label(const TrendPoint& point);
// "1.25 ms", "310 samples"
std::string format_cost(const Trend& trend, double cost);

// One SVG, with a line chart for each trend.
std::string draw_trends(std::span<const Trend> trends, bool titled);

}  // namespace flamewright
