#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

inline constexpr std::int64_t kMostTrials = 300;

// A knob's choices, or else its range.
struct SearchedKnob {
  std::string name;
  std::vector<Strings> choices;
  double min = 0, max = 0;
  double step = 0;  // 0 takes any number in the range
};

// What a setting must keep to, however well it does on the objective.
struct Constraints {
  std::int64_t errors = 0;           // at most, in a run
  std::optional<double> p99;         // at most, in microseconds
  std::optional<double> throughput;  // at least, in requests a second
};

// The [search] of a plan.
struct SearchPlan {
  std::vector<SearchedKnob> knobs;
  Constraints constraints;
  std::int64_t trials = 30;
  std::int64_t time = 0;  // in nanoseconds, for the trials of one invocation; 0 sets no limit
};

}  // namespace flamewright::lab
