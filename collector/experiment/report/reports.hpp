#pragma once

#include <map>
#include <string>

#include "analyzer/tuning/results.hpp"

// Every report opens with the step that won, and then the checks that failed.
namespace flamewright::lab {

inline constexpr const char* kChartFile = "chart.svg";

// A step's graphs as elements for an HTML page. Either may be empty.
struct InlineGraphs {
  std::string flame_graph, diff_graph;
};

std::string text_report(const tuning::Results& results);

// It links to the chart and the graphs in the directory.
std::string markdown_report(const tuning::Results& results);

// One page that needs no other file.
std::string html_report(const tuning::Results& results, const std::map<std::string, InlineGraphs>& graphs);

}  // namespace flamewright::lab
