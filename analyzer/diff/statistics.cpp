#include "analyzer/diff/statistics.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace flamewright {
namespace {

namespace policies = boost::math::policies;
using StudentT = boost::math::students_t_distribution<
    double,
    policies::policy<policies::promote_double<false>, policies::overflow_error<policies::ignore_error>>>;

// The anytime test is a Bayes factor with a normal prior on mean / standard deviation (Lai 1976; Wang and
// Ramdas 2023). Any precision of that prior is valid. This one gives the narrowest intervals near ten values.
constexpr double kPriorPrecision = 0.25;

// Cached, since most of a large profile's functions ask for the same one.
double critical_t(double degrees, double alpha) {
  constexpr std::size_t kCacheEntries = 4'096;
  thread_local absl::flat_hash_map<std::pair<double, double>, double> cache;
  if (cache.size() == kCacheEntries) cache.clear();
  const auto [entry, is_new] = cache.try_emplace({degrees, alpha});
  if (is_new) entry->second = quantile(complement(StudentT(degrees), alpha / 2));
  return entry->second;
}

bool is_testable(const Contrast& contrast) {
  return contrast.degrees_of_freedom > 0 && std::isfinite(contrast.standard_error) &&
         std::isfinite(contrast.value);
}

}  // namespace

double Contrast::p_value() const {
  if (!is_testable(*this)) return 1;
  return std::isinf(t()) ? 0 : 2 * cdf(StudentT(degrees_of_freedom), -std::abs(t()));
}

Estimate Contrast::interval(double alpha) const {
  if (!is_testable(*this)) return Estimate::around(value, kUnbounded);
  return Estimate::around(value, critical_t(degrees_of_freedom, alpha) * standard_error);
}

double Contrast::anytime_p_value() const {
  if (!is_testable(*this)) return 1;
  const double count = degrees_of_freedom + 1;
  const double explained = 1 / (1 + degrees_of_freedom / (t() * t()));
  const double shrinkage = count / (count + kPriorPrecision);
  return std::min(1.0, std::pow(1 - shrinkage * explained, count / 2) / std::sqrt(1 - shrinkage));
}

// anytime_p_value() = alpha, solved for t.
Estimate Contrast::anytime_interval(double alpha) const {
  const double count = degrees_of_freedom + 1;
  const double shrinkage = count / (count + kPriorPrecision);
  const double explained = (1 - std::pow(alpha * alpha * (1 - shrinkage), 1 / count)) / shrinkage;
  if (!is_testable(*this) || explained >= 1) return Estimate::around(value, kUnbounded);
  return Estimate::around(value,
                          std::sqrt(degrees_of_freedom * explained / (1 - explained)) * standard_error);
}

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
  const auto count = static_cast<double>(moments.count);
  return Contrast{moments.mean, std::sqrt(moments.variance / count), count - 1}.interval();
}

double welch_degrees_of_freedom(double first_variance, double first_degrees, double second_variance,
                                double second_degrees) {
  const double sum = first_variance + second_variance;
  if (sum == 0) return first_degrees + second_degrees;
  return 1 / (std::pow(first_variance / sum, 2) / first_degrees +
              std::pow(second_variance / sum, 2) / second_degrees);
}

Contrast welch_test(std::span<const double> before, std::span<const double> after) {
  const Moments first = moments_of(before), second = moments_of(after);
  const double change = second.mean - first.mean;
  if (before.empty() || after.empty() || before.size() + after.size() < 3) return {change};
  const auto first_count = static_cast<double>(first.count), second_count = static_cast<double>(second.count);
  if (first.count == 1 || second.count == 1) {
    return {change, std::sqrt((first.variance + second.variance) * (1 / first_count + 1 / second_count)),
            first_count + second_count - 2};
  }
  const double of_first = first.variance / first_count, of_second = second.variance / second_count;
  return {change, std::sqrt(of_first + of_second),
          welch_degrees_of_freedom(of_first, first_count - 1, of_second, second_count - 1)};
}

}  // namespace flamewright
