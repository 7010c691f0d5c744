#include "collector/experiment/judge/summary.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "collector/experiment/judge/checks.hpp"
#include "collector/experiment/judge/shift.hpp"
#include "collector/experiment/judge/sweep.hpp"
#include "collector/experiment/judge/winner.hpp"

namespace flamewright::lab {
namespace {

using tuning::Latency;
using tuning::Step;

std::vector<double> figures_of(const Step& step, double tuning::Run::* figure) {
  std::vector<double> values;
  values.reserve(step.runs.size());
  for (const tuning::Run& run : step.runs) values.push_back(run.*figure);
  return values;
}

tuning::Interval interval_of(const Estimate& estimate) {
  if (!std::isfinite(estimate.margin())) return {};
  return {estimate.low, estimate.high};
}

template <class Value>
std::optional<double> mean_over_runs(const Step& step, const Value& value_of) {
  double sum = 0;
  for (const tuning::Run& run : step.runs) {
    const std::optional<double> value = value_of(run);
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum / static_cast<double>(step.runs.size());
}

void summarise_step(Step& step, const std::string& objective) {
  const Estimate rate = mean_with_interval(figures_of(step, &tuning::Run::requests_per_second));
  const Estimate cpu = mean_with_interval(figures_of(step, &tuning::Run::cpu_us_per_request));
  if (step.status != "measured") step.reason.clear();
  step.status = "measured";
  step.requests_per_second = rate.value;
  step.requests_per_second_interval = interval_of(rate);
  step.cpu_us_per_request = cpu.value;
  step.cpu_us_per_request_interval = interval_of(cpu);
  for (const auto part : {&Latency::mean, &Latency::p50, &Latency::p90, &Latency::p99}) {
    step.latency_us.*part =
        mean_over_runs(step, [&](const tuning::Run& run) { return run.latency_us.*part; });
  }
  step.errors.reset();
  const auto add_errors = [&](std::optional<std::int64_t> errors) {
    if (errors) step.errors = step.errors.value_or(0) + *errors;
  };
  for (const tuning::Run& run : step.runs) {
    add_errors(run.errors);
    step.latency_us.max = std::max(step.latency_us.max, run.latency_us.max);
  }
  for (const tuning::Pair& pair : step.pairs) add_errors(pair.head.errors);
  step.ceiling = mean_over_runs(step, ceiling_of);
  step.bound_by =
      2 * std::ranges::count_if(step.runs, bound_by_cpu) >= std::ssize(step.runs) ? "cpu" : "waiting";
  step.checks = check_runs(step.runs, objective == "cpu");
  tuning::Check& errors = *std::ranges::find(step.checks, "errors", &tuning::Check::name);
  if (step.errors > 0 && !errors.failed())
    errors = {errors.name, "failed", counted(*step.errors, "error") + " in its pairs"};
}

// Steps that pairs link. Their ratios are known far better than their runs tell.
class Family {
 public:
  Family(tuning::Results& results, Step& root) : members_{{&root}} {
    for (std::size_t index = 0; index < members_.size(); ++index) {
      for (Step& step : results.steps) {
        const Step& parent = *members_[index].step;
        if (step.measured() && step.paired() && step.compared_with == parent.name &&
            step.position > parent.position)
          members_.push_back({&step, index});
      }
    }
  }

  // Gives the steps the ratios of their pairs, around the level that fits all their runs best.
  void level(const tuning::Results& results, Figure figure, double Step::* value,
             tuning::Interval Step::* interval) const {
    if (members_.size() == 1) return;
    std::vector<double> offsets(members_.size()), margins(members_.size()), levels;
    for (std::size_t index = 0; index < members_.size(); ++index) {
      const auto& [step, parent] = members_[index];
      if (index > 0) {
        const Contrast link = in_logs(contrast_between(results, *members_[parent].step, *step, figure));
        offsets[index] = offsets[parent] + link.value;
        margins[index] = link.interval().margin();
      }
      for (const tuning::Run& run : step->runs)
        levels.push_back(std::log(figure_of(run, figure)) - offsets[index]);
    }
    const Estimate level = mean_with_interval(levels);
    if (!std::isfinite(level.value)) return;
    for (std::size_t index = 0; index < members_.size(); ++index) {
      double margin = level.margin();
      // A link's error counts by the share of the runs that lie across it.
      for (std::size_t link = 1; link < members_.size(); ++link) {
        const double below = runs_below(link) / static_cast<double>(levels.size());
        margin = std::hypot(margin, margins[link] * (descends(index, link) ? 1 - below : below));
      }
      const double centre = level.value + offsets[index];
      members_[index].step->*value = std::exp(centre);
      members_[index].step->*interval =
          interval_of({0, std::exp(centre - margin), std::exp(centre + margin)});
    }
  }

 private:
  struct Member {
    Step* step;
    std::size_t parent = 0;
  };

  bool descends(std::size_t member, std::size_t from) const {
    while (member > from) member = members_[member].parent;
    return member == from;
  }

  double runs_below(std::size_t top) const {
    std::size_t runs = 0;
    for (std::size_t index = top; index < members_.size(); ++index) {
      if (descends(index, top)) runs += members_[index].step->runs.size();
    }
    return static_cast<double>(runs);
  }

  std::vector<Member> members_;
};

// Cumulative steps make one line; a sweep makes one for each setting of its other knobs.
std::vector<Line> link_lines(tuning::Results& results, const Strings& swept) {
  std::vector<Line> lines;
  for (Step& step : results.steps) {
    if (!step.measured()) continue;
    if (lines.empty() || held_knobs(*lines.back().back(), swept) != held_knobs(step, swept))
      lines.emplace_back();
    step.compared_with = lines.back().empty() ? "" : lines.back().back()->name;
    lines.back().push_back(&step);
  }
  return lines;
}

}  // namespace

void summarise(tuning::Results& results, const Strings& swept, const std::string& objective) {
  for (std::vector<Step>* steps : {&results.steps, &results.trials}) {
    for (Step& step : *steps) {
      if (step.measured()) summarise_step(step, objective);
    }
  }
  const std::vector<Line> lines = results.mode.empty() ? link_lines(results, swept) : std::vector<Line>();
  for (Step& step : results.steps) {
    if (!step.measured()) continue;
    if (const Step* before = results.find(step.compared_with); before != nullptr && before->measured()) {
      step.throughput_change = shift_of(contrast_between(results, *before, step, Figure::throughput));
      step.cpu_change = shift_of(contrast_between(results, *before, step, Figure::cpu));
    }
    if (step.paired()) continue;
    const Family family(results, step);
    family.level(results, Figure::throughput, &Step::requests_per_second,
                 &Step::requests_per_second_interval);
    family.level(results, Figure::cpu, &Step::cpu_us_per_request, &Step::cpu_us_per_request_interval);
  }
  if (lines.empty()) return;
  if (swept.empty()) {
    results.best = winning_step(results, lines[0], objective);
  } else {
    judge_sweep(results, lines, swept, objective);
  }
}

}  // namespace flamewright::lab
