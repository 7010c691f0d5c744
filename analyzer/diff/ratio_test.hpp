#pragma once

#include <array>

#include "analyzer/diff/runs.hpp"

// The one estimator of a comparison. A side's cost is the sum of its runs' weights over the sum of their
// divisors, so a run counts by its size. The variance comes from the runs' residuals (the delta method).
namespace flamewright {

struct Ratio {
  double value = 0;
  double variance = 0;        // of the value; 0 when the runs can't tell
  double effective_runs = 0;  // Kish's: fewer than the runs, when their divisors are unequal
  double divisor = 0;         // the sum

  Estimate interval() const;
};

Ratio ratio_of(std::span<const double> weights, std::span<const double> divisors);

struct RatioTest {
  bool paired = false;
  // By side: the variance that sampling alone explains. A few runs may agree better than that by luck.
  std::array<double, 2> least_variance{};
  // For a change that is to be divided by the base, whose own error then counts head / base times.
  bool relative = false;
};

// The head's ratio, less the base's.
Contrast compare_ratios(const Runs& runs, const Series& weights, const Series& divisors,
                        const RatioTest& test);

}  // namespace flamewright
