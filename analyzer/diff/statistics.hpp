#pragma once

#include <cstddef>
#include <limits>
#include <span>

// Student's t-tests on a few repeated measurements. All are two-sided.
namespace flamewright {

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// Intervals are 95% confidence intervals.
inline constexpr double kAlpha = 0.05;

// A value and its confidence interval, whose ends are infinite when there are too few values to tell.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  static Estimate around(double value, double margin) { return {value, value - margin, value + margin}; }
  double margin() const { return (high - low) / 2; }
  bool excludes_zero() const { return low > 0 || high < 0; }
};

// An estimated difference, before a significance level is chosen.
struct Contrast {
  double value = 0;
  double standard_error = kUnbounded;
  double degrees_of_freedom = 0;  // infinite when the variance is known

  double t() const { return value == 0 ? 0 : value / standard_error; }
  double p_value() const;
  // It excludes 0 exactly when p_value() < alpha.
  Estimate interval(double alpha = kAlpha) const;

  // The same for a mean of independent values that is looked at after each new value. The chance that any of
  // the intervals misses the truth is alpha, whenever and why ever the looking stops.
  double anytime_p_value() const;
  Estimate anytime_interval(double alpha) const;
};

struct Moments {
  std::size_t count = 0;
  double mean = 0;
  double variance = 0;  // of one value; 0 for fewer than two
};

Moments moments_of(std::span<const double> values);

Estimate mean_with_interval(std::span<const double> values);

// The Welch-Satterthwaite degrees of freedom for the sum of two estimated variances.
double welch_degrees_of_freedom(double first_variance, double first_degrees, double second_variance,
                                double second_degrees);

// Welch's test of the mean after, less the mean before. A side with one value takes the other's variance.
Contrast welch_test(std::span<const double> before, std::span<const double> after);

}  // namespace flamewright
