#include "analyzer/diff/yardstick.hpp"

#include <algorithm>
#include <cmath>

namespace flamewright {
namespace {

constexpr double kPointsPerWhole = 100;
// Added to each cost before its logarithm is taken, so that a function may be absent from a run.
constexpr double kOffsetSamples = 5;
constexpr double kLeastOffset = 2.5e-4;
constexpr double kLeastSamplesToTest = 10;
// Claims grow no further, so that one large cost or change leaves something for the others.
constexpr double kFullClaimShare = 0.02;
constexpr double kFullClaimVariation = 0.005;
// How far costs are assumed to swing between runs when there is only one a side.
constexpr double kAssumedSwing = 0.08;
// Of the correction that a reference makes to the shares, the part that may be wrong.
constexpr double kReferenceError = 0.2;

}  // namespace

Yardstick::Yardstick(const Runs& runs, const Series& divisors) : runs_(&runs), totals_(runs.totals()) {
  Series sample_weights;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    factors_.push_back(1 / divisors[run]);
    sample_weights.push_back(runs.all[run].weight_per_sample());
  }
  const double base_whole = runs.mean(scaled(totals_), Side::base);
  for (double& factor : factors_) factor /= base_whole;
  sample_costs_ = scaled(sample_weights);
  offset_ = std::max(kLeastOffset, kOffsetSamples * std::ranges::max(sample_costs_));
  whole_ = (1 + runs.mean(scaled(totals_), Side::head)) / 2;
}

Yardstick Yardstick::relative_to(const Runs& runs, const Series& reference) {
  Yardstick yardstick(runs, reference);
  yardstick.reference_ = reference.front() * yardstick.factors_.front();
  yardstick.tolerance_ = kReferenceError * std::abs(std::log(2 * yardstick.whole_ - 1));
  return yardstick;
}

Yardstick Yardstick::absolute(const Runs& runs, const Series& exposures) { return {runs, exposures}; }

Series Yardstick::scaled(const Series& weights) const {
  Series costs(weights.size());
  std::ranges::transform(weights, factors_, costs.begin(), std::multiplies());
  return costs;
}

Series Yardstick::logarithms(Series costs) const {
  for (double& cost : costs) cost = std::log(cost + offset_);
  return costs;
}

double Yardstick::points_per_weight(std::size_t run) const {
  const Side side = runs_->side_of(run);
  return (side == Side::base ? -kPointsPerWhole : kPointsPerWhole) * factors_[run] /
         static_cast<double>(runs_->of(side).size());
}

// What sampling alone explains. A few runs may agree better than that by luck, which must not count.
double Yardstick::least_variance(double cost, Side side) const {
  // Samples inside the reference move it too, which damps their effect; those outside add its error to
  // theirs.
  const double outside = std::clamp(whole_ - reference_, 0.0, cost);
  const double inside = cost - outside;
  const double spread =
      outside * (1 + outside / reference_) + inside * std::max(0.0, 1 - inside / reference_);
  const double sampling = spread * runs_->mean(sample_costs_, side);
  return runs_->single() ? sampling + std::pow(kAssumedSwing * spread, 2) : sampling;
}

Difference Yardstick::log_change(const Series& weights) const {
  Series costs = scaled(weights);
  const double pooled = (runs_->mean(costs, Side::base) + runs_->mean(costs, Side::head)) / 2;
  costs = logarithms(std::move(costs));
  const auto moments = [&](Side side) {
    Moments own = moments_of(runs_->part(costs, side));
    own.variance = std::max(own.variance, least_variance(pooled, side) / std::pow(pooled + offset_, 2));
    return own;
  };
  return runs_->single() ? z_test(moments(Side::base), moments(Side::head))
                         : welch_test(moments(Side::base), moments(Side::head));
}

Trial Yardstick::test(const Series& weights) const {
  const Series costs = scaled(weights);
  const auto moments = [&](Side side) {
    Moments own = moments_of(runs_->part(costs, side));
    own.variance = std::max(own.variance, least_variance(own.mean, side));
    return own;
  };
  const auto share = [&](Side side) { return runs_->sum(weights, side) / runs_->sum(totals_, side); };
  const Moments base = moments(Side::base);
  const Moments head = moments(Side::head);
  const Estimate change = welch_test(base, head).change;
  Trial trial{.change = {.base_share = share(Side::base),
                         .head_share = share(Side::head),
                         .points = {kPointsPerWhole * change.value, kPointsPerWhole * change.low,
                                    kPointsPerWhole * change.high}},
              .size = kPointsPerWhole * (base.mean + head.mean)};

  double samples = 0;
  for (std::size_t run = 0; run < costs.size(); ++run)
    samples += sample_costs_[run] > 0 ? costs[run] / sample_costs_[run] : kLeastSamplesToTest;
  if (trial.size < kLeastPoints || std::round(samples) < kLeastSamplesToTest) return trial;
  const double pooled = (base.mean + head.mean) / 2;
  trial.claim.size = std::min(pooled, kFullClaimShare);
  // Two runs vary only by the very difference that is tested.
  if (!runs_->single()) {
    trial.claim.variation =
        std::pow(std::min(pooled * moments_of(logarithms(costs)).variance, kFullClaimVariation), 2);
  }

  const Difference logarithm = log_change(weights);
  if (logarithm.change.value * change.value > 0 && std::abs(logarithm.change.value) > tolerance_)
    trial.change.p_value = logarithm.p_value;
  return trial;
}

Change Yardstick::test_alone(const Series& weights) const {
  const Trial trial = test(weights);
  return judge(trial, trial.claim);
}

Change Yardstick::judge(const Trial& trial, const Claim& family) const {
  Change change = trial.change;
  if (trial.claim.size == 0) return change;
  double part = trial.claim.size / std::max(family.size, trial.claim.size);
  if (family.variation > 0) part = (part + trial.claim.variation / family.variation) / 2;
  change.p_value = std::min(1.0, change.p_value / part);
  if (change.p_value > kFalseAlarmChance || std::abs(change.points.value) < kLeastPoints) return change;
  if (runs_->single()) {
    change.evidence = Evidence::unconfirmed;
  } else if (change.points.low > 0 || change.points.high < 0) {
    change.evidence = Evidence::significant;
  }
  return change;
}

}  // namespace flamewright
