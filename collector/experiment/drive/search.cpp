#include "collector/experiment/drive/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

#include "collector/experiment/judge/constraints.hpp"
#include "collector/experiment/judge/winner.hpp"
#include "collector/experiment/search/optimiser.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

constexpr const char* kBestStep = "best";
constexpr std::int64_t kFewestConfirmingRuns = 5;
constexpr std::int64_t kRunsPerKnob = 3, kPairsPerKnob = 6;
constexpr int kMostWinners = 3;
constexpr std::int64_t kMostTrialPairs = 10;
constexpr double kTrialError = 0.015;  // the standard error that is wanted of a leading trial's score

class Search {
 public:
  explicit Search(Runner& runner)
      : runner_(runner),
        plan_(runner.plan),
        search_(*plan_.search),
        results_(runner.directory.results),
        space_(search_.knobs),
        figure_(figure_named(plan_.objective)),
        seed_(static_cast<std::uint32_t>(std::hash<std::string>()(results_.fingerprint))) {}

  void run() {
    const double start = steady_seconds();
    const auto has_time = [&] {
      return search_.time == 0 || steady_seconds() - start < to_seconds(search_.time);
    };
    if (results_.trials.empty()) make_trial(plan_.knobs);
    // One that was interrupted before its run.
    if (results_.trials.back().status == "pending") finish_trial();
    while (std::ssize(results_.trials) < search_.trials && has_time())
      make_trial(with_changes(plan_.knobs, space_.knobs_of(next_trial(space_, observations().first, seed_))));
    if (!results_.complete) confirm_winner();
    results_.complete = true;
  }

 private:
  // results.json has a choice's words joined, and its placeholders filled in.
  Knobs knobs_of(const Step& trial) const {
    Knobs knobs = plan_.knobs;
    for (const SearchedKnob& knob : search_.knobs) {
      const auto text = trial.knobs.find(knob.name);
      if (text == trial.knobs.end() || trial.position == 0) continue;
      knobs[knob.name] = {text->second};
      for (const Strings& choice : knob.choices) {
        if (knob_texts({{knob.name, choice}}).at(knob.name) == text->second) knobs[knob.name] = choice;
      }
    }
    return knobs;
  }

  // The logarithm of its ratio to the start, in each pair. More is better.
  std::vector<double> pair_gains(const Step& trial) const {
    const auto member = figure_ == Figure::cpu ? &tuning::PairSide::cpu_us_per_request
                                               : &tuning::PairSide::requests_per_second;
    std::vector<double> gains;
    gains.reserve(trial.pairs.size());
    for (const tuning::Pair& pair : trial.pairs)
      gains.push_back(log_score(pair.head.*member) - log_score(pair.base.*member));
    return gains;
  }

  double log_score(double figure) const { return gain_of(figure_, std::log(std::max(figure, 1e-9))); }

  // Against the start where the two were paired, which cancels the machine's drift.
  double score_of(const Step& trial) const {
    return trial.paired() ? log_score(figure_of(results_.trials[0], figure_)) +
                                boost::math::statistics::mean(pair_gains(trial))
                          : log_score(figure_of(trial, figure_));
  }

  // On a busy machine one pair can be off by a fifth. Only a trial that may be near the best needs to be
  // exact.
  bool needs_another_pair(const Step& trial) const {
    if (!trial.measured() || !trial.paired() || std::ssize(trial.pairs) == kMostTrialPairs) return false;
    if (trial.pairs.size() == 1) return true;
    const double error = std::sqrt(boost::math::statistics::sample_variance(pair_gains(trial)) /
                                   static_cast<double>(trial.pairs.size()));
    double shortfall = 0;
    for (const Observation& other : observations().first)
      shortfall = std::max(shortfall, other.score.value_or(-HUGE_VAL) - score_of(trial));
    return error > std::max(kTrialError, shortfall / 8);
  }

  // With the trial that each comes from. The start is one only if it lies in the space.
  std::pair<std::vector<Observation>, std::vector<Step*>> observations() const {
    std::pair<std::vector<Observation>, std::vector<Step*>> found;
    const Constraints& constraints = search_.constraints;
    for (Step& trial : results_.trials) {
      const std::optional<Point> point = space_.point_of(knobs_of(trial));
      if (!point) continue;
      Observation& observation = found.first.emplace_back(Observation{*point});
      found.second.push_back(&trial);
      if (!trial.measured() || !why_invalid(trial, constraints).empty()) continue;
      observation.score = score_of(trial);
      if (constraints.p99)
        observation.margins.push_back(
            std::log(*constraints.p99 / std::max(figure_of(trial, Figure::p99), 1e-9)));
      if (constraints.throughput)
        observation.margins.push_back(std::log(trial.requests_per_second / *constraints.throughput));
    }
    return found;
  }

  void make_trial(const Knobs& knobs) {
    const auto position = static_cast<int>(results_.trials.size());
    results_.trials.push_back(
        {.position = position, .name = fmt::format("trial-{}", position + 1), .knobs = knob_texts(knobs)});
    results_.best.reset();
    finish_trial();
  }

  void finish_trial() {
    Step &first = results_.trials.front(), &trial = results_.trials.back();
    Task task{.step = &trial, .knobs = knobs_of(trial), .runs = 1, .recorded = false, .may_fail = true};
    if (plan_.interleave && figure_ != Figure::p99 && &trial != &first && first.measured()) {
      trial.compared_with = first.name;
      task.pairs = task.plain_pairs = 1;
    }
    runner_.measure(task.pairs > 0 ? std::vector{Task{&first, plan_.knobs}, task} : std::vector{task}, true);
    while (needs_another_pair(trial)) {
      task.pairs = task.plain_pairs = std::ssize(trial.pairs) + 1;
      runner_.measure({{&first, plan_.knobs}, task}, true);
    }
    Strings settings;
    for (const SearchedKnob& knob : search_.knobs) {
      if (trial.knobs.contains(knob.name)) settings.push_back(knob.name + '=' + trial.knobs.at(knob.name));
    }
    trial.description = fmt::to_string(fmt::join(settings, " "));
    trial.reason = why_unusable(trial, search_.constraints);
    runner_.options.on_progress(fmt::format(
        "[{}/{}] {}: {}", results_.trials.size(), search_.trials, trial.description,
        trial.reason.empty() ? describe_figures(trial.requests_per_second, trial.cpu_us_per_request)
                             : trial.reason));
  }

  // Keeps the runs of a step that has these knobs already, as after an interruption.
  Task step_at(std::size_t position, const std::string& name, std::string description, const Knobs& knobs) {
    std::vector<Step>& steps = results_.steps;
    if (position < steps.size() && steps[position].knobs != knob_texts(knobs))
      runner_.directory.truncate(position);
    if (position == steps.size())
      steps.push_back({.position = static_cast<int>(position), .name = name, .knobs = knob_texts(knobs)});
    Step& step = steps[position];
    step.description = std::move(description);
    step.compared_with = position == 0 ? "" : position == 1 ? tuning::kStartStep : kBestStep;
    Task task = runner_.task(step, knobs);
    task.runs = std::max(task.runs, kFewestConfirmingRuns);
    task.may_fail = true;
    return task;
  }

  Strings changed_knobs(const Knobs& winner) const {
    Strings names;
    for (const SearchedKnob& knob : search_.knobs) {
      if (knob_text(winner, knob.name) != knob_text(plan_.knobs, knob.name)) names.push_back(knob.name);
    }
    return names;
  }

  // All in one shuffled series, so that each comparison is fair.
  void measure_afresh(const Knobs& winner) {
    const Strings changed = changed_knobs(winner);
    results_.steps.reserve(results_.steps.size() + changed.size() + 2);
    std::vector tasks{step_at(0, tuning::kStartStep, "The plan's own settings.", plan_.knobs)};
    if (!changed.empty())
      tasks.push_back(step_at(1, kBestStep, "The best settings of the search, on fresh runs.", winner));
    for (const std::string& name : changed.size() > 1 ? changed : Strings{}) {
      Knobs knobs = winner;
      knobs[name] = plan_.knobs.contains(name) ? plan_.knobs.at(name) : Strings{};
      Task task = step_at(tasks.size(), "best-but-" + name,
                          fmt::format("The best settings, with {} as at the start.", name), knobs);
      task.runs = kRunsPerKnob;
      task.pairs = std::min(task.pairs, kPairsPerKnob);
      task.recorded = false;
      tasks.push_back(std::move(task));
    }
    runner_.directory.truncate(tasks.size());
    runner_.measure(tasks);
  }

  // The best of many noisy trials looks better than it is, and may have kept a constraint by luck.
  void confirm_winner() {
    for (int attempt = 0; attempt < kMostWinners; ++attempt) {
      const auto [observed, trials] = observations();
      const std::vector<std::size_t> ranking = rank_trials(space_, observed, seed_);
      const Knobs winner = ranking.empty() ? plan_.knobs : knobs_of(*trials[ranking[0]]);
      measure_afresh(winner);
      const Step& best = results_.steps[std::min<std::size_t>(results_.steps.size() - 1, 1)];
      const std::string reason = why_unusable(best, search_.constraints);
      if (reason.empty() || ranking.empty()) break;
      runner_.options.on_progress("On fresh runs the winner does not hold: " + reason);
      for (Step* trial : trials) {
        if (knobs_of(*trial) != winner) continue;
        // Its fresh runs tell more than its trial did.
        trial->runs = best.runs;
        trial->pairs.clear();
        trial->status = best.status;
        trial->reason = "on fresh runs, " + reason;
      }
      runner_.directory.save();
    }
    name_winner();
  }

  void name_winner() {
    const Step& start = results_.steps[0];
    const Step* best = results_.find(kBestStep);
    const bool start_usable = why_unusable(start, search_.constraints).empty();
    results_.best.reset();
    results_.effects.clear();
    if (best != nullptr && why_unusable(*best, search_.constraints).empty()) {
      results_.best = start.measured() ? best_against(results_, start, *best, figure_)
                                       : tuning::Best{best->name, best->knobs, false, name_of(figure_)};
      if (!start_usable || gain_of(figure_, results_.best->change->ratio) > 0) return name_effects(*best);
    }
    results_.best.reset();
    if (start_usable) results_.best = {start.name, start.knobs, false, name_of(figure_)};
  }

  void name_effects(const Step& best) {
    const Strings changed = changed_knobs(knobs_of(best));
    for (const std::string& name : changed) {
      const Step* without = results_.find("best-but-" + name);
      const tuning::Effect effect{name, knob_texts(plan_.knobs)[name], best.knobs.at(name)};
      if (without != nullptr && without->measured()) {
        results_.effects.emplace_back(effect).change =
            reversed(shift_of(contrast_between(results_, best, *without, figure_)));
      } else if (changed.size() == 1 && results_.best->change) {
        results_.effects.emplace_back(effect).change = *results_.best->change;
      }
    }
    std::ranges::sort(results_.effects, std::greater(),
                      [&](const tuning::Effect& it) { return gain_of(figure_, it.change.ratio); });
  }

  Runner& runner_;
  const Plan& plan_;
  const SearchPlan& search_;
  tuning::Results& results_;
  const Space space_;
  const Figure figure_;
  const std::uint32_t seed_;
};

}  // namespace

void run_search(Runner& runner) { Search(runner).run(); }

}  // namespace flamewright::lab
