#include "analyzer/diff/merged_runs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace flamewright {
namespace {

constexpr double kWidthOfBothSides = 1e12;
// The level for a call path of a function that has been shown to change.
constexpr double kPathAlpha = 0.01;
// And for any path when no function has: there are far more paths than functions.
constexpr double kLonePathAlpha = 1e-7;

Metric metric_of_side(const Runs& runs, Side side) {
  Metric metric = runs.of(side).front().metric;
  for (const Run& run : runs.of(side)) metric.scale = std::max(metric.scale, run.metric.scale);
  return metric;
}

// A side shows the sum of its runs, or their mean for a gauge. A sum that 64 bits can't hold is scaled down.
double values_per_weight(const Runs& runs, Side side) {
  constexpr double kGreatestTotal = 9e18;
  const Metric metric = metric_of_side(runs, side);
  const double divisor = metric.is_gauge() ? static_cast<double>(runs.of(side).size()) : 1;
  return std::min(std::pow(10.0, metric.scale) / divisor,
                  kGreatestTotal / runs.sum(runs.each(&Run::sampled), side));
}

}  // namespace

MergedRuns::MergedRuns(ProfileBuilder builder, std::shared_ptr<const Runs> runs, RunRows rows,
                       const FunctionTests& tests, const std::optional<Change>& total)
    : runs_(std::move(runs)),
      rows_(std::move(rows)),
      normaliser_(tests.normaliser),
      family_(tests.family),
      total_(total),
      profile_(add_views(std::move(builder))),
      functions_(profile_),
      both_sides_(profile_) {
  for (const Suspect& suspect : tests.suspects) {
    if (!suspect.in_self) changed_totals_[suspect.function] = suspect.percent;
  }
}

Profile MergedRuns::add_views(ProfileBuilder builder) const {
  builder.add_metric(metric_of_side(*runs_, Side::base));
  builder.add_metric(metric_of_side(*runs_, Side::head));
  builder.set_default_metric(builder.add_metric({.name = "width", .unit = std::string(kCountUnit)}));

  const std::array scales{values_per_weight(*runs_, Side::base), values_per_weight(*runs_, Side::head)};
  Series percent;
  double all_percent = 0;
  for (std::size_t run = 0; run < runs_->size(); ++run) {
    percent.push_back(std::abs(normaliser_.percent_per_weight(run)));
    all_percent += percent.back() * runs_->all[run].sampled;
  }
  const auto rows = rows_.below();
  for (auto row = rows.begin(); row != rows.end();) {
    const StackId stack = row->stack;
    std::array<double, 2> weights{};
    std::array<double, 2> costs{};
    for (; row != rows.end() && row->stack == stack; ++row) {
      const std::size_t side = index_of(runs_->side_of(row->run));
      weights[side] += row->weight * scales[side];
      costs[side] += row->weight * percent[row->run];
    }
    const double width = all_percent > 0 ? std::max(costs[0], costs[1]) / all_percent : 0;
    const std::array<std::int64_t, 3> values{std::llround(weights[0]), std::llround(weights[1]),
                                             std::llround(width * kWidthOfBothSides)};
    builder.add_row(stack, ThreadId::none, values);
  }
  return std::move(builder).build();
}

Change MergedRuns::change_at(StackId stack) const {
  if (stack == StackId::root && total_) return *total_;
  const Series weights = rows_.weights_below(stack);
  double alpha = changed_totals_.empty() ? kLonePathAlpha : alpha_by_size(normaliser_, weights, family_);
  const auto function =
      stack == StackId::root ? changed_totals_.end() : changed_totals_.find(profile_.stacks().frame(stack));
  if (function != changed_totals_.end() && function->second * normaliser_.contrast(weights).value > 0)
    alpha = std::max(alpha, kPathAlpha);
  return test_cost(normaliser_, weights, alpha);
}

}  // namespace flamewright
