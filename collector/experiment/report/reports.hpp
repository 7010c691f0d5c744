#pragma once

#include <map>
#include <string>

#include "analyzer/tuning/results.hpp"
#include "collector/experiment/report/graphs.hpp"

// Every report leads with the checks that failed.
namespace flamewright::lab {

inline constexpr const char* kChartFile = "chart.svg";

std::string text_report(const tuning::Results& results);

// It links to the chart and the graphs in the directory.
std::string markdown_report(const tuning::Results& results);

// One page that needs no other file.
std::string html_report(const tuning::Results& results, const std::map<std::string, InlineGraphs>& graphs);

}  // namespace flamewright::lab
