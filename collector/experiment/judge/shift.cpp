#include "collector/experiment/judge/shift.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/totals.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

// As the diff sees the run's profile: its CPU time is the total, and its requests are the work.
flamewright::Run as_diff_run(double value, std::int64_t requests, Figure figure) {
  flamewright::Run run{.exact = true, .complete = true};
  run.metadata.work_done = figure == Figure::cpu ? requests : 1;
  run.total = value * static_cast<double>(run.metadata.work_done);
  return run;
}

Contrast contrast_of_runs(const Step& before, const Step& after, Figure figure) {
  Runs runs{.base_count = before.runs.size()};
  for (const Step* step : {&before, &after}) {
    for (const tuning::Run& run : step->runs)
      runs.all.push_back(as_diff_run(figure_of(run, figure), run.requests, figure));
  }
  return total_contrast(runs, Basis::work);
}

Contrast contrast_of_pairs(const Step& step, Figure figure) {
  Runs runs{.base_count = step.pairs.size()};
  for (const auto member : {&tuning::Pair::base, &tuning::Pair::head}) {
    std::int64_t number = 0;
    for (const tuning::Pair& pair : step.pairs) {
      const tuning::PairSide& side = pair.*member;
      const double value = figure == Figure::cpu ? side.cpu_us_per_request : side.requests_per_second;
      runs.all.push_back(as_diff_run(value, side.requests, figure));
      runs.all.back().metadata.pairing = Pairing{.pair = ++number};
    }
  }
  return total_contrast(runs, Basis::work);
}

Contrast in_percent(const Contrast& logs) {
  return {100 * std::expm1(logs.value), 100 * std::exp(logs.value) * logs.standard_error,
          logs.degrees_of_freedom};
}

Change judge_among(const Contrast& percent, std::size_t among) {
  return judge(percent, kTuningStepAlpha / static_cast<double>(std::max<std::size_t>(among, 1)));
}

}  // namespace

Figure figure_named(const std::string& objective) {
  return objective == "cpu" ? Figure::cpu : objective == "p99" ? Figure::p99 : Figure::throughput;
}

std::string name_of(Figure figure) {
  return figure == Figure::cpu ? "cpu" : figure == Figure::p99 ? "p99" : "throughput";
}

Contrast contrast_between(const tuning::Results& results, const Step& before, const Step& after,
                          Figure figure) {
  // From `after` backwards. Steps without pairs are bridged in one piece, since their runs are shared.
  std::vector<Contrast> links;
  const Step* unlinked = &after;
  const Step* step = &after;
  while (step != &before && figure != Figure::p99) {
    const Step* earlier = results.find(step->compared_with);
    if (earlier == nullptr || earlier->position >= step->position) break;
    if (step->paired()) {
      if (unlinked != step) links.push_back(contrast_of_runs(*step, *unlinked, figure));
      links.push_back(contrast_of_pairs(*step, figure));
      unlinked = earlier;
    }
    step = earlier;
  }
  if (step != &before || links.empty()) return contrast_of_runs(before, after, figure);
  if (unlinked != &before) links.push_back(contrast_of_runs(before, *unlinked, figure));
  if (links.size() == 1) return links[0];
  Contrast logs = in_logs(links[0]);
  for (std::size_t index = 1; index < links.size(); ++index) logs = sum_of(logs, in_logs(links[index]));
  return in_percent(logs);
}

tuning::Shift shift_of(const Contrast& contrast, std::size_t among) {
  const Change change = judge_among(contrast, among);
  tuning::Shift shift{.ratio = contrast.value / 100, .significant = change.significant()};
  if (std::isfinite(change.percent.margin()))
    shift.interval = {change.percent.low / 100, change.percent.high / 100};
  return shift;
}

bool stands_out(const Contrast& contrast, std::size_t among) {
  return judge_among(contrast, among).stands_out();
}

tuning::Shift reversed(const tuning::Shift& shift) {
  const auto reverse = [](std::optional<double> ratio) {
    return ratio && *ratio > -1 ? std::optional(1 / (1 + *ratio) - 1) : std::nullopt;
  };
  return {reverse(shift.ratio).value_or(0),
          {reverse(shift.interval.high), reverse(shift.interval.low)},
          shift.significant};
}

Contrast in_logs(const Contrast& percent) {
  const double factor = std::max(1 + percent.value / 100, 1e-9);
  return {std::log(factor), percent.standard_error / 100 / factor, percent.degrees_of_freedom};
}

tuning::Shift shift_of_logs(const Contrast& logs, std::size_t among) {
  tuning::Shift shift =
      shift_of({100 * logs.value, 100 * logs.standard_error, logs.degrees_of_freedom}, among);
  shift.ratio = std::expm1(shift.ratio);
  if (shift.interval.low && shift.interval.high)
    shift.interval = {std::expm1(*shift.interval.low), std::expm1(*shift.interval.high)};
  return shift;
}

Contrast sum_of(const Contrast& one, const Contrast& other) {
  // An error that was assumed, for lack of a second run, makes the sum's an assumed one too.
  const bool assumed = std::isinf(one.degrees_of_freedom) || std::isinf(other.degrees_of_freedom);
  return {one.value + other.value, std::hypot(one.standard_error, other.standard_error),
          assumed ? kUnbounded
                  : welch_degrees_of_freedom(one.standard_error * one.standard_error, one.degrees_of_freedom,
                                             other.standard_error * other.standard_error,
                                             other.degrees_of_freedom)};
}

}  // namespace flamewright::lab
