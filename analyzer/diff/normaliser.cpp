#include "analyzer/diff/normaliser.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/ratio_test.hpp"
#include "analyzer/diff/significance.hpp"
#include "analyzer/diff/totals.hpp"

namespace flamewright {
namespace {

// Added to a cost before its logarithm is taken, so that a function may be absent from a run: this many
// samples, or this share of the total where samples are many or unknown.
constexpr double kPseudoSamples = 5;
constexpr double kPseudoShare = 2.5e-4;

double quotient(double dividend, double divisor) { return divisor > 0 ? dividend / divisor : 0; }

}  // namespace

Normaliser::Normaliser(const Runs& runs, Series divisors) : runs_(&runs), divisors_(std::move(divisors)) {
  const Series sampled = runs.each(&Run::sampled);
  for (const Side side : {Side::base, Side::head}) {
    const double sum = runs.sum(sampled, side);
    sides_[index_of(side)] = {runs.sum(divisors_, side), sum,
                              quotient(sum, static_cast<double>(count_samples(runs.of(side)).value_or(0)))};
  }
  percent_per_ratio_ = 100 * quotient(sides_[0].divisor, runs.sum(runs.each(&Run::total), Side::base));
  percent_per_weight_ = {-quotient(percent_per_ratio_, sides_[0].divisor),
                         quotient(percent_per_ratio_, sides_[1].divisor)};
}

Normaliser Normaliser::relative_to(const Runs& runs, Series reference) {
  return {runs, std::move(reference)};
}

Normaliser Normaliser::absolute(const Runs& runs, Basis basis) {
  Normaliser normaliser(runs, runs.exposures(basis));
  normaliser.absolute_ = true;
  normaliser.paired_ = runs.design().paired;
  normaliser.total_error_ = total_contrast(runs, basis).standard_error;
  return normaliser;
}

// The variance that sampling gives a side's ratio, over weight_per_sample / divisor.
double Normaliser::dispersion(double ratio, const SideSums& side) const {
  if (absolute_) return ratio * std::max(0.0, 1 - quotient(ratio * side.divisor, side.sampled));
  // Samples inside the reference move it too, which damps their effect. As few as possible are taken to be.
  const double inside = std::max(0.0, ratio - quotient(side.sampled - side.divisor, side.divisor));
  return std::max(0.0, ratio - 2 * ratio * inside + ratio * ratio);
}

Contrast Normaliser::contrast(const Series& weights) const {
  const double pooled = quotient(runs_->sum(weights, Side::base) + runs_->sum(weights, Side::head),
                                 sides_[0].divisor + sides_[1].divisor);
  RatioTest test{.paired = paired_};
  double assumed_variance = 0;
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    const double spread = dispersion(pooled, sides_[side]);
    const double weight =
        sides_[side].sampled > 0 ? sides_[side].weight_per_sample : sides_[1 - side].weight_per_sample;
    test.least_variance[side] = spread * quotient(weight, sides_[side].divisor);
    assumed_variance += test.least_variance[side] + std::pow(kAssumedVariation * spread, 2);
  }
  Contrast contrast = compare_ratios(*runs_, weights, divisors_, test);
  if (runs_->single()) contrast = {contrast.value, std::sqrt(assumed_variance), kUnbounded};
  if (percent_per_ratio_ == 0) return {};
  // No part of the total is known better, for its size, than the total is.
  const double inherited = absolute_ && pooled > 0 ? total_error_ * pooled * percent_per_ratio_ / 100 : 0;
  return {percent_per_ratio_ * contrast.value,
          std::max(percent_per_ratio_ * contrast.standard_error, inherited),
          std::floor(10 * contrast.degrees_of_freedom + 1e-6) / 10};
}

double Normaliser::level(const Series& weights, Side side) const {
  return std::abs(percent_per_weight_[index_of(side)]) * runs_->sum(weights, side);
}

double Normaliser::spread(const Series& weights) const {
  const double pseudo_cost =
      std::max(quotient(100 * kPseudoShare, percent_per_ratio_),
               kPseudoSamples *
                   quotient(std::max(sides_[0].weight_per_sample, sides_[1].weight_per_sample),
                            (sides_[0].divisor + sides_[1].divisor) / static_cast<double>(weights.size())));
  Series logarithms;
  for (std::size_t run = 0; run < weights.size(); ++run) {
    if (divisors_[run] > 0 && pseudo_cost > 0)
      logarithms.push_back(std::log(weights[run] / divisors_[run] + pseudo_cost));
  }
  return moments_of(logarithms).variance;
}

double Normaliser::share(const Series& weights, Side side) const {
  return quotient(runs_->sum(weights, side), sides_[index_of(side)].sampled);
}

double Normaliser::samples_in(const Series& weights) const {
  double samples = 0;
  for (const Side side : {Side::base, Side::head}) {
    const double weight = runs_->sum(weights, side);
    if (weight > 0) samples += weight / sides_[index_of(side)].weight_per_sample;
  }
  return samples;
}

}  // namespace flamewright
