#include "collector/experiment/judge/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

namespace flamewright::lab {
namespace {

using tuning::Step;

constexpr double kAsGoodAsBest = 0.95;
constexpr double kFlatSpread = 1.1;

std::size_t pairs_among(std::size_t count) { return count * (count - 1) / 2; }

// Compares a sweep's steps by the logarithm of a figure. Each has few runs, so their variance is pooled.
class Pooled {
 public:
  Pooled(const tuning::Results& results, Figure figure) : results_(results), figure_(figure) {
    double squares = 0;
    for (const Step& step : results.steps) {
      if (!step.measured()) continue;
      const Moments moments = logs_of(step);
      squares += moments.variance * static_cast<double>(moments.count - 1);
      degrees_ += static_cast<double>(moments.count - 1);
    }
    variance_ = degrees_ > 0 ? squares / degrees_ : kAssumedVariation * kAssumedVariation;
    if (degrees_ == 0) degrees_ = kUnbounded;
  }

  Figure figure() const { return figure_; }
  double score(const Step& step) const { return gain_of(figure_, std::log(figure_of(step, figure_))); }

  bool are_paired(const Step& one, const Step& other) const {
    const Step* step = one.position < other.position ? &other : &one;
    while (step->position > std::min(one.position, other.position) && step->paired())
      step = results_.find(step->compared_with);
    return figure_ != Figure::p99 && step->position == std::min(one.position, other.position);
  }

  Contrast between(const Step& from, const Step& to) const {
    if (&from != &to && are_paired(from, to)) {
      const bool forward = from.position < to.position;
      Contrast logs = in_logs(contrast_between(results_, forward ? from : to, forward ? to : from, figure_));
      if (!forward) logs.value = -logs.value;
      return logs;
    }
    const double weight = 1 / static_cast<double>(from.runs.size()) + 1 / static_cast<double>(to.runs.size());
    return {gain_of(figure_, score(to) - score(from)), std::sqrt(variance_ * weight), degrees_};
  }

 private:
  Moments logs_of(const Step& step) const {
    std::vector<double> logs;
    logs.reserve(step.runs.size());
    for (const tuning::Run& run : step.runs) logs.push_back(std::log(figure_of(run, figure_)));
    return moments_of(logs);
  }

  const tuning::Results& results_;
  const Figure figure_;
  double variance_ = 0, degrees_ = 0;
};

bool logs_stand_out(const Contrast& logs, std::size_t among) {
  return stands_out({100 * logs.value, 100 * logs.standard_error, logs.degrees_of_freedom}, among);
}

// Whether the knob's values are amounts, between which a curve can bend.
bool is_ordered(const Line& line, const std::string& knob) {
  bool beyond_truth = false;
  for (const Step* step : line) {
    const std::string& text = step->knobs.at(knob);
    // A number may have a unit, as in 64MB.
    if (text.empty() || std::isdigit(static_cast<unsigned char>(text[text[0] == '-' ? 1 : 0])) == 0)
      return false;
    beyond_truth |= text != "0" && text != "1";
  }
  return beyond_truth;
}

tuning::Curve shape_curve(const Pooled& pooled, const Line& line, const Strings& swept) {
  tuning::Curve curve{.knob = swept[0], .held = held_knobs(*line[0], swept)};
  for (const Step* step : line) curve.steps.push_back(step->name);
  const auto [worst, best] = std::ranges::minmax(line, {}, &Step::requests_per_second);
  const Step& top = *best;
  const auto clearly_below = [&](const Step& step, double share, std::size_t among) {
    return step.requests_per_second < share * top.requests_per_second &&
           logs_stand_out(pooled.between(step, top), among);
  };
  const bool ordered = is_ordered(line, curve.knob);
  const bool small_counts = !ordered || pooled.are_paired(*worst, top);
  const bool flat = !clearly_below(*worst, small_counts ? 1 : 1 / kFlatSpread, pairs_among(line.size()));
  // The worst is clearly below in any curve that is not flat, however near it is.
  const auto falls_short = [&, worst = worst](const Step* step) {
    return step == worst || clearly_below(*step, kAsGoodAsBest, line.size() - 1);
  };
  if (flat) {
    curve.shape = "flat";
    curve.best = line.front()->name;
  } else if (!ordered || falls_short(line.back())) {
    curve.shape = ordered ? "peak" : "choice";
    curve.best = top.name;
  } else {
    curve.best = (*std::ranges::find_if_not(line, falls_short))->name;
    curve.shape = curve.best == line.back()->name ? "rising" : "knee";
  }
  const std::string spread = fmt::format("throughput differs by at most {:.0f}% along {}{}",
                                         100 * (top.requests_per_second / worst->requests_per_second - 1),
                                         curve.knob, flat ? ", which is small or within noise" : "");
  for (Step* step : line) step->checks.push_back({"flat-sweep", flat ? "failed" : "passed", spread});
  return curve;
}

// Over those settings of the other knobs in which all of this one's values were measured.
std::optional<tuning::Effect> effect_of(const Pooled& pooled, const Line& steps, const Strings& swept,
                                        std::size_t moved) {
  const std::string& knob = swept[moved];
  std::map<std::string, std::map<std::string, const Step*>> by_held;
  std::map<std::string, double> scores;
  for (const Step* step : steps) {
    by_held[held_knobs(*step, swept, moved)][step->knobs.at(knob)] = step;
    scores[step->knobs.at(knob)] = 0;
  }
  std::erase_if(by_held, [&](const auto& held) { return held.second.size() < scores.size(); });
  if (by_held.empty() || scores.size() < 2) return std::nullopt;
  for (const auto& held : by_held) {
    for (const auto& [value, step] : held.second) scores[value] += pooled.score(*step);
  }
  const auto [worst, best] =
      std::ranges::minmax_element(scores, {}, [](const auto& it) { return it.second; });
  std::optional<Contrast> sum;
  for (const auto& held : by_held) {
    const Step &from = *held.second.at(worst->first), &to = *held.second.at(best->first);
    const Contrast one = pooled.between(from, to);
    sum = sum ? sum_of(*sum, one) : one;
    // A pooled variance is one estimate, however often it is used.
    if (!pooled.are_paired(from, to)) sum->degrees_of_freedom = one.degrees_of_freedom;
  }
  const auto count = static_cast<double>(by_held.size());
  return tuning::Effect{
      knob, worst->first, best->first,
      shift_of_logs({sum->value / count, sum->standard_error / count, sum->degrees_of_freedom},
                    pairs_among(scores.size()))};
}

// Against the worst, which tells whether any combination is better than another.
tuning::Best best_combination(const Pooled& pooled, const Line& steps) {
  const auto fewest_errors = std::ranges::min(steps, {}, &Step::errors)->errors.value_or(0);
  const Step& top = *std::ranges::max(steps, {}, [&](const Step* step) {
    return std::pair(step->errors.value_or(0) <= fewest_errors, pooled.score(*step));
  });
  const Step& worst = *std::ranges::min(steps, {}, [&](const Step* step) { return pooled.score(*step); });
  tuning::Best best{.step = top.name, .knobs = top.knobs, .objective = name_of(pooled.figure())};
  if (&top == &worst) return best;
  best.against = worst.name;
  best.change = shift_of_logs(pooled.between(worst, top), pairs_among(steps.size()));
  best.won = best.change->significant;
  return best;
}

}  // namespace

std::string held_knobs(const Step& step, const Strings& swept, std::size_t moved) {
  Strings held;
  for (std::size_t index = 0; index < swept.size(); ++index) {
    if (index != moved) held.push_back(fmt::format("{}={}", swept[index], step.knobs.at(swept[index])));
  }
  return fmt::to_string(fmt::join(held, ","));
}

void judge_sweep(tuning::Results& results, const std::vector<Line>& lines, const Strings& swept,
                 const std::string& objective) {
  const Pooled throughput(results, Figure::throughput), pooled(results, figure_named(objective));
  Line steps;
  results.curves.clear();
  for (const Line& line : lines) {
    steps.insert(steps.end(), line.begin(), line.end());
    if (line.size() > 1) results.curves.push_back(shape_curve(throughput, line, swept));
  }
  results.effects.clear();
  for (std::size_t moved = 0; moved < swept.size(); ++moved) {
    if (const auto effect = effect_of(pooled, steps, swept, moved)) results.effects.push_back(*effect);
  }
  results.best = best_combination(pooled, steps);
}

}  // namespace flamewright::lab
