#pragma once

#include <cstdint>
#include <optional>

#include "collector/experiment/search/space.hpp"

// Bayesian optimisation. The same observations and seed give the same answer.
namespace flamewright::lab {

struct Observation {
  Point point;
  std::optional<double> score;  // a logarithm, of which more is better; empty when the setting failed
  std::vector<double> margins;  // by constraint: the logarithm of the room left, below 0 when it is broken
};

// The setting whose trial promises the most.
Point next_trial(const Space& space, const std::vector<Observation>& observations, std::uint32_t seed);

// The indices of the observations that kept every constraint, best first. Each is judged with its
// neighbours, so that one lucky run does not win.
std::vector<std::size_t> rank_trials(const Space& space, const std::vector<Observation>& observations,
                                     std::uint32_t seed);

}  // namespace flamewright::lab
