#pragma once

#include "collector/experiment/search/space.hpp"

namespace flamewright::lab {

struct Prediction {
  double mean = 0;
  double deviation = 0;  // of the true value, without a run's noise
  double noise = 0;
};

// Gaussian processes over a space, one for each of several draws from the posterior of their hyperparameters:
// with so few trials, a single fit is too sure of itself.
class Surrogate {
 public:
  // With `ratios`, the values are logarithms of ratios near or below 1. They are then modelled on a scale
  // between that and the ratios' own, so that the worst settings need not dominate. Near 0 the scales agree.
  Surrogate(const Space& space, const std::vector<Point>& points, const std::vector<double>& values,
            bool ratios, std::mt19937& random);
  Surrogate(Surrogate&&) noexcept;
  ~Surrogate();

  // By draw, and then by point.
  std::vector<std::vector<Prediction>> predict(const std::vector<Point>& points) const;

 private:
  class Process;
  std::vector<Process> draws_;
};

}  // namespace flamewright::lab
