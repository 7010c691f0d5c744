#pragma once

#include "analyzer/report/diff_report.hpp"
#include "analyzer/trend/trend.hpp"

namespace flamewright {

// SVG has the charts alone.
void write_trend_report(const std::vector<Trend>& trends, DiffFormat format, Sink& sink);

}  // namespace flamewright
