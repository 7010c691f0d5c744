#include "analyzer/diff/ratio_test.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace flamewright {
namespace {

// Below this, one run is nearly all of its side, and the residuals say nothing about the variance.
constexpr double kLeastEffectiveRuns = 1.5;

bool has_variance(const Ratio& ratio) { return ratio.effective_runs >= kLeastEffectiveRuns; }

// For a side of one run: the other side's variance of one run, or more if this run is shorter than those.
double borrowed_variance(const Ratio& own, const Ratio& other) {
  return other.variance * std::max(other.effective_runs, other.divisor / own.divisor);
}

double paired_variance(const Runs& runs, const Series& weights, const Series& divisors, const Ratio& base,
                       const Ratio& head, double base_factor) {
  const auto residual = [&](std::size_t run, const Ratio& side) {
    return (weights[run] - side.value * divisors[run]) / side.divisor;
  };
  double squares = 0;
  for (std::size_t run = 0; run < runs.base_count; ++run)
    squares += std::pow(residual(runs.base_count + run, head) - base_factor * residual(run, base), 2);
  const auto pairs = static_cast<double>(runs.base_count);
  return squares * pairs / (pairs - 1);
}

}  // namespace

Estimate Ratio::interval() const {
  return Contrast{value, std::sqrt(variance), has_variance(*this) ? effective_runs - 1 : 0}.interval();
}

Ratio ratio_of(std::span<const double> weights, std::span<const double> divisors) {
  Ratio ratio{.divisor = std::reduce(divisors.begin(), divisors.end())};
  if (ratio.divisor <= 0) return ratio;
  ratio.value = std::reduce(weights.begin(), weights.end()) / ratio.divisor;
  double squared_parts = 0, squared_residuals = 0;
  for (std::size_t run = 0; run < weights.size(); ++run) {
    squared_parts += std::pow(divisors[run] / ratio.divisor, 2);
    squared_residuals += std::pow((weights[run] - ratio.value * divisors[run]) / ratio.divisor, 2);
  }
  ratio.effective_runs = 1 / squared_parts;
  if (has_variance(ratio)) ratio.variance = squared_residuals / (1 - squared_parts);
  return ratio;
}

Contrast compare_ratios(const Runs& runs, const Series& weights, const Series& divisors,
                        const RatioTest& test) {
  const Ratio base = ratio_of(runs.part(weights, Side::base), runs.part(divisors, Side::base));
  const Ratio head = ratio_of(runs.part(weights, Side::head), runs.part(divisors, Side::head));
  const double change = head.value - base.value;
  if (base.divisor <= 0 || head.divisor <= 0 || (!has_variance(base) && !has_variance(head))) return {change};

  const double base_factor = test.relative && base.value > 0 ? head.value / base.value : 1;
  if (test.paired) {
    const double variance = std::max(paired_variance(runs, weights, divisors, base, head, base_factor),
                                     test.least_variance[0] + test.least_variance[1]);
    return {change, std::sqrt(variance), static_cast<double>(runs.base_count - 1)};
  }

  const double of_base =
      base_factor * base_factor *
      std::max(has_variance(base) ? base.variance : borrowed_variance(base, head), test.least_variance[0]);
  const double of_head =
      std::max(has_variance(head) ? head.variance : borrowed_variance(head, base), test.least_variance[1]);
  // With as many runs on each side, Student's test withstands unequal variances, and has more power than
  // Welch's.
  double degrees = base.effective_runs + head.effective_runs - 2;
  if (has_variance(base) && has_variance(head) &&
      std::round(base.effective_runs) != std::round(head.effective_runs))
    degrees = welch_degrees_of_freedom(of_base, base.effective_runs - 1, of_head, head.effective_runs - 1);
  return {change, std::sqrt(of_base + of_head), degrees};
}

}  // namespace flamewright
