#pragma once

#include "analyzer/report/diff_report.hpp"
#include "analyzer/trend/trend.hpp"

namespace flamewright {

// SVG has the charts alone.
void write_trend_report(const std::vector<Trend>& trends, DiffFormat format, Sink& sink);

// Reads the JSON form back. Throws std::exception when it is damaged.
std::vector<Trend> trends_of_report(const Json& report);

}  // namespace flamewright
