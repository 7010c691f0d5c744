#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/diff/statistics.hpp"

namespace flamewright {

// In per cent of the total before a change, by function.
using FunctionChanges = std::map<std::string, double>;

struct TrendPoint {
  std::string label;  // a commit's id, or a timestamp
  std::string description;
  double cost = 0;
};

struct TrendChange {
  bool creep = false;  // it grew over many points, where a step lies between two
  std::size_t from = 0, to = 0;
  Estimate percent;
  std::vector<std::pair<std::string, double>> functions;  // those that explain the most
};

// The cost of one benchmark over commits, or of a store over time.
struct Trend {
  std::string name;
  std::string unit;  // of the costs: "nanoseconds", or what a metric counts
  std::string per;   // "iteration", "run" or "second"
  std::vector<TrendPoint> points;
  std::vector<TrendChange> changes;  // by their start
  std::vector<std::string> warnings;
};

// The few that changed most, in either direction. None is under a third of the first.
std::vector<std::pair<std::string, double>> largest_changes(const FunctionChanges& changes);

}  // namespace flamewright
