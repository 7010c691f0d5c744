#include "analyzer/diff/merged_runs.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace flamewright {
namespace {

constexpr double kWidthOfBothSides = 1e12;
// For a call path of a function that has been shown to change.
constexpr double kPathChance = 0.01;

Metric metric_of_side(const Runs& runs, Side side) {
  Metric metric = runs.of(side).front().metric;
  for (const Run& run : runs.of(side)) metric.scale = std::max(metric.scale, run.metric.scale);
  return metric;
}

// Below 1 only for sums that 64 bits can't hold.
double values_per_weight(const Runs& runs, Side side) {
  constexpr double kGreatestTotal = 9e18;
  return std::min(std::pow(10.0, metric_of_side(runs, side).scale),
                  kGreatestTotal / runs.sum(runs.totals(), side));
}

}  // namespace

MergedRuns::MergedRuns(ProfileBuilder builder, std::unique_ptr<const Runs> runs, RunRows rows,
                       Judgement judgement)
    : runs_(std::move(runs)),
      rows_(std::move(rows)),
      judgement_(std::move(judgement)),
      profile_(add_views(std::move(builder))),
      functions_(profile_),
      both_sides_(profile_) {}

Profile MergedRuns::add_views(ProfileBuilder builder) const {
  builder.add_metric(metric_of_side(*runs_, Side::base));
  builder.add_metric(metric_of_side(*runs_, Side::head));
  builder.set_default_metric(builder.add_metric({.name = "width", .unit = std::string(kCountUnit)}));

  const std::array scales{values_per_weight(*runs_, Side::base), values_per_weight(*runs_, Side::head)};
  Series points;
  double all_points = 0;
  for (std::size_t run = 0; run < runs_->size(); ++run) {
    points.push_back(std::abs(judgement_.yardstick.points_per_weight(run)));
    all_points += points.back() * runs_->all[run].total;
  }
  const auto rows = rows_.below();
  for (auto row = rows.begin(); row != rows.end();) {
    const StackId stack = row->stack;
    std::array<double, 2> weights{};
    std::array<double, 2> costs{};
    for (; row != rows.end() && row->stack == stack; ++row) {
      const std::size_t side = index_of(runs_->side_of(row->run));
      weights[side] += row->weight * scales[side];
      costs[side] += row->weight * points[row->run];
    }
    const std::array<std::int64_t, 3> values{
        std::llround(weights[0]), std::llround(weights[1]),
        std::llround(std::max(costs[0], costs[1]) / all_points * kWidthOfBothSides)};
    builder.add_row(stack, ThreadId::none, values);
  }
  return std::move(builder).build();
}

Change MergedRuns::change_at(StackId stack) const {
  const Trial trial = judgement_.yardstick.test(rows_.weights_below(stack));
  Change change = judgement_.yardstick.judge(trial, {.size = judgement_.claims.size});
  // There are far more paths than functions, so a path stands out only where some function does.
  if (judgement_.changed_totals.empty()) change.evidence = Evidence::noise;
  if (change.stands_out() || stack == StackId::root || trial.change.p_value > kPathChance) return change;
  const auto function = judgement_.changed_totals.find(profile_.stacks().frame(stack));
  if (function != judgement_.changed_totals.end() && function->second * change.points.value > 0)
    change.evidence = runs_->single() ? Evidence::unconfirmed : Evidence::significant;
  return change;
}

}  // namespace flamewright
