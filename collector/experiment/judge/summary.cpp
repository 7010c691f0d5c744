#include "collector/experiment/judge/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "analyzer/diff/statistics.hpp"
#include "collector/experiment/judge/checks.hpp"

namespace flamewright::lab {
namespace {

using tuning::Latency;
using tuning::Run;
using tuning::Step;

constexpr double kSignificance = 0.05;
constexpr double kAsGoodAsBest = 0.95;
constexpr double kFlatSpread = 1.1;
constexpr double kBeyondNoise = 1.5;

std::vector<double> figures_of(const Step& step, double Run::* figure) {
  std::vector<double> values;
  values.reserve(step.runs.size());
  for (const Run& run : step.runs) values.push_back(run.*figure);
  return values;
}

tuning::Interval interval_of(const Estimate& estimate, double unit) {
  if (!std::isfinite(estimate.margin())) return {};
  return {estimate.low / unit, estimate.high / unit};
}

template <class Value>
std::optional<double> mean_over_runs(const Step& step, const Value& value_of) {
  double sum = 0;
  for (const Run& run : step.runs) {
    const std::optional<double> value = value_of(run);
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum / static_cast<double>(step.runs.size());
}

void summarise_step(Step& step) {
  const Estimate rate = mean_with_interval(figures_of(step, &Run::requests_per_second));
  const Estimate cpu = mean_with_interval(figures_of(step, &Run::cpu_us_per_request));
  step.status = "measured";
  step.reason.clear();
  step.requests_per_second = rate.value;
  step.requests_per_second_interval = interval_of(rate, 1);
  step.cpu_us_per_request = cpu.value;
  step.cpu_us_per_request_interval = interval_of(cpu, 1);
  for (const auto part : {&Latency::mean, &Latency::p50, &Latency::p90, &Latency::p99}) {
    step.latency_us.*part = mean_over_runs(step, [&](const Run& run) { return run.latency_us.*part; });
  }
  step.errors = 0;
  for (const Run& run : step.runs) {
    step.errors += run.errors;
    step.latency_us.max = std::max(step.latency_us.max, run.latency_us.max);
  }
  step.ceiling = mean_over_runs(step, ceiling_of);
  step.bound_by =
      2 * std::ranges::count_if(step.runs, bound_by_cpu) >= std::ssize(step.runs) ? "cpu" : "waiting";
  step.checks = check_runs(step.runs);
}

void compare_with(const Step& before, Step& step) {
  step.compared_with = before.name;
  step.throughput_change = shift_between(before, step, &Run::requests_per_second);
  step.cpu_change = shift_between(before, step, &Run::cpu_us_per_request);
}

// Size alone decides with one run a step, and for a gap that two or three runs may be too few to confirm.
bool clearly_below(const Step& step, const Step& best, double share) {
  if (step.requests_per_second >= share * best.requests_per_second) return false;
  return best.runs.size() == 1 || step.requests_per_second * kBeyondNoise < best.requests_per_second ||
         shift_between(best, step, &Run::requests_per_second).significant;
}

void shape_curve(tuning::Curve& curve, const std::vector<Step*>& line) {
  const auto [worst, best] = std::ranges::minmax(line, {}, &Step::requests_per_second);
  const Step& top = *best;
  const Step* knee = *std::ranges::find_if(
      line, [&](const Step* step) { return !clearly_below(*step, top, kAsGoodAsBest); });
  const bool flat = !clearly_below(*worst, top, 1 / kFlatSpread);
  const bool sags = clearly_below(*line.back(), top, kAsGoodAsBest);
  curve.shape = flat ? "flat" : sags ? "peak" : knee == line.back() ? "rising" : "knee";
  curve.best = flat ? line.front()->name : sags ? top.name : knee->name;
  const std::string spread = fmt::format("throughput differs by at most {:.0f}% along {}{}",
                                         100 * (top.requests_per_second / worst->requests_per_second - 1),
                                         curve.knob, flat ? ", which is small or within noise" : "");
  for (Step* step : line) step->checks.push_back({"flat-sweep", flat ? "failed" : "passed", spread});
}

std::string held_knobs(const Step& step, const Strings& swept) {
  Strings held;
  for (const std::string& knob : std::span(swept).subspan(swept.empty() ? 0 : 1)) {
    held.push_back(fmt::format("{}={}", knob, step.knobs.at(knob)));
  }
  return fmt::to_string(fmt::join(held, ","));
}

}  // namespace

tuning::Shift shift_between(const Step& before, const Step& after, double Run::* figure) {
  const std::vector<double> earlier = figures_of(before, figure);
  const double base = moments_of(earlier).mean;
  if (base <= 0) return {};
  const std::vector<double> later = figures_of(after, figure);
  const Contrast difference = welch_test(earlier, later);
  // The base is uncertain too, and a ratio of r carries r times that uncertainty.
  std::vector<double> scaled = earlier;
  for (double& value : scaled) value *= 1 + difference.value / base;
  const double margin = welch_test(scaled, later).interval().margin();
  const Estimate change{difference.value, difference.value - margin, difference.value + margin};
  return {change.value / base, interval_of(change, base), difference.p_value() < kSignificance};
}

void summarise(tuning::Results& results, const Strings& swept) {
  // Cumulative steps make one line; a sweep makes one for each setting of its other knobs.
  std::vector<std::vector<Step*>> lines;
  for (Step& step : results.steps) {
    if (!step.measured()) continue;
    summarise_step(step);
    if (lines.empty() || held_knobs(*lines.back().back(), swept) != held_knobs(step, swept)) {
      lines.emplace_back();
    } else {
      compare_with(*lines.back().back(), step);
    }
    lines.back().push_back(&step);
  }
  results.curves.clear();
  for (const std::vector<Step*>& line : lines) {
    if (swept.empty() || line.size() < 2) continue;
    tuning::Curve& curve = results.curves.emplace_back();
    curve.knob = swept[0];
    curve.held = held_knobs(*line[0], swept);
    for (const Step* step : line) curve.steps.push_back(step->name);
    shape_curve(curve, line);
  }
}

}  // namespace flamewright::lab
