#pragma once

#include <cstddef>
#include <span>

// Statistics on a few repeated measurements. Intervals hold 95%, and tests are two-sided.
namespace flamewright {

// The ends are infinite when there are too few values to tell.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;

  double margin() const { return (high - low) / 2; }
};

struct Moments {
  std::size_t count = 0;
  double mean = 0;
  double variance = 0;  // of one value; 0 for fewer than two
};

struct Difference {
  Estimate change;  // the mean after, less the mean before
  double standard_error = 0;
  double p_value = 1;
};

Moments moments_of(std::span<const double> values);

Estimate mean_with_interval(std::span<const double> values);

// Welch's t-test. A side with one value is taken to vary at least as much as the other.
Difference welch_test(const Moments& before, const Moments& after);
Difference welch_test(std::span<const double> before, std::span<const double> after);

// The same for variances that are known, not measured.
Difference z_test(const Moments& before, const Moments& after);

}  // namespace flamewright
