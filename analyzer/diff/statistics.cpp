#include "analyzer/diff/statistics.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace flamewright {
namespace {

using StudentT = boost::math::students_t_distribution<
    double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr double kNormalMargin = 1.959964;

// Standard errors in half of a 95% interval. Remembered, as a profile asks once for each function.
double student_margin(double freedom) {
  thread_local absl::flat_hash_map<long, double> known;
  const long tenths = std::lround(10 * std::min(freedom, 1000.0));
  const auto [entry, is_new] = known.try_emplace(tenths);
  if (is_new) entry->second = quantile(StudentT(static_cast<double>(tenths) / 10), 0.975);
  return entry->second;
}

Estimate around(double value, double margin) { return {value, value - margin, value + margin}; }

Difference exact_difference(double change) { return {around(change, 0), 0, change == 0 ? 1.0 : 0.0}; }

}  // namespace

Moments moments_of(std::span<const double> values) {
  Moments moments;
  double squares = 0;
  for (const double value : values) {
    const double step = value - moments.mean;
    moments.mean += step / static_cast<double>(++moments.count);
    squares += step * (value - moments.mean);
  }
  if (moments.count > 1) moments.variance = squares / static_cast<double>(moments.count - 1);
  return moments;
}

Estimate mean_with_interval(std::span<const double> values) {
  const Moments moments = moments_of(values);
  if (moments.count < 2) return around(moments.mean, kUnbounded);
  const auto count = static_cast<double>(moments.count);
  return around(moments.mean, student_margin(count - 1) * std::sqrt(moments.variance / count));
}

Difference welch_test(const Moments& before, const Moments& after) {
  const double change = after.mean - before.mean;
  if (before.count == 0 || after.count == 0 || before.count + after.count < 3)
    return {around(change, kUnbounded), kUnbounded, 1};

  const auto variance_of_mean = [](const Moments& side, const Moments& other) {
    return side.count == 1 ? std::max(side.variance, other.variance)
                           : side.variance / static_cast<double>(side.count);
  };
  const double first = variance_of_mean(before, after);
  const double sum = first + variance_of_mean(after, before);
  if (sum == 0) return exact_difference(change);

  auto freedom = static_cast<double>(before.count + after.count - 2);
  if (before.count > 1 && after.count > 1) {
    freedom = 1 / (std::pow(first / sum, 2) / static_cast<double>(before.count - 1) +
                   std::pow(1 - first / sum, 2) / static_cast<double>(after.count - 1));
  }
  const double error = std::sqrt(sum);
  return {around(change, student_margin(freedom) * error), error,
          2 * cdf(StudentT(freedom), -std::abs(change) / error)};
}

Difference welch_test(std::span<const double> before, std::span<const double> after) {
  return welch_test(moments_of(before), moments_of(after));
}

Difference z_test(const Moments& before, const Moments& after) {
  const double change = after.mean - before.mean;
  const double error = std::sqrt(before.variance / static_cast<double>(before.count) +
                                 after.variance / static_cast<double>(after.count));
  if (error == 0) return exact_difference(change);
  return {around(change, kNormalMargin * error), error,
          std::erfc(std::abs(change) / error / std::numbers::sqrt2)};
}

}  // namespace flamewright
