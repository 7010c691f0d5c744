#include "collector/experiment/drive/climb.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/advise/advice.hpp"
#include "analyzer/base/setting.hpp"
#include "collector/experiment/judge/constraints.hpp"
#include "collector/experiment/judge/profiles.hpp"
#include "collector/experiment/judge/winner.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

constexpr const char* kTogetherStep = "small-gains-together";
constexpr const char* kFinalStep = "all-that-was-kept";
constexpr std::string_view kAgain = "-again";
constexpr std::int64_t kFewestPlainPairs = 5;

class Climb {
 public:
  Climb(Runner& runner, Observer& observer)
      : runner_(runner),
        plan_(runner.plan),
        observer_(observer),
        results_(runner.directory.results),
        steps_(results_.steps),
        candidates_(candidates_of(plan_)) {}

  void run() {
    while (steps_.back().status == "proposed") steps_.pop_back();
    Step& start = steps_[0];
    start.knobs = knob_texts(start_of(plan_));
    start.description = plan_.steps.empty() ? "The plan's own settings." : plan_.steps[0].description;
    runner_.measure({runner_.task(start, start_of(plan_))});
    if (steps_.size() > 1 && is_undecided(steps_.back())) decide();

    while (const std::optional<PlannedStep> candidate = next_candidate()) attempt(*candidate);
    retry_failures();
    try_small_gains_together();
    confirm();
    for (Step& proposal : proposals_) {
      proposal.position = static_cast<int>(steps_.size());
      steps_.push_back(std::move(proposal));
    }
    results_.complete = true;
  }

 private:
  static bool is_undecided(const Step& step) {
    return step.decision.empty() && step.status != "failed" && step.name != kFinalStep;
  }

  Step& current() const {
    const auto kept = std::ranges::find(steps_.rbegin(), steps_.rend(), "kept", &Step::decision);
    return kept == steps_.rend() ? steps_[0] : *kept;
  }

  // results.json has a value's words joined, and its placeholders filled in.
  Knobs knobs_of(const Step& step) const {
    Knobs knobs = start_of(plan_);
    const std::map<std::string, std::string> start = knob_texts(knobs);
    for (const PlannedStep& candidate : candidates_) {
      for (const auto& [name, text] : knob_texts(candidate.changes)) {
        const bool as_at_start = start.contains(name) && start.at(name) == text;
        if (!as_at_start && step.knobs.contains(name) && step.knobs.at(name) == text)
          knobs[name] = candidate.changes.at(name);
      }
    }
    return knobs;
  }

  bool is_open(const PlannedStep& candidate) const {
    const Knobs knobs = knobs_of(current());
    return results_.find(candidate.name) == nullptr &&
           std::ranges::count(proposals_, candidate.name, &Step::name) == 0 &&
           std::ranges::count(runner_.options.skipped, candidate.name) == 0 &&
           (!candidate.manual.empty() ||
            knob_texts(with_changes(knobs, changes_to(knobs, candidate))) != current().knobs);
  }

  // Its description says why it comes next.
  std::optional<PlannedStep> next_candidate() {
    predicted_saving_.reset();
    const std::optional<Profile> profile = sum_of_profiles(runner_.directory.path(), current(), observer_);
    for (const Finding& finding :
         profile ? advise(*profile, load_rules()).findings : std::vector<Finding>()) {
      for (PlannedStep candidate : candidates_) {
        if (std::ranges::count(candidate.rules, finding.rule.name) == 0 || !is_open(candidate)) continue;
        predicted_saving_ = share_blamed(*profile, candidate.rules);
        candidate.description = fmt::format("'advise' blames {:.1f}% on {}. {}", 100 * finding.share,
                                            finding.rule.name, candidate.description);
        return candidate;
      }
    }
    for (PlannedStep candidate : candidates_) {
      if (!is_open(candidate) || needs_finding(plan_, candidate)) continue;
      candidate.description = "No finding points to it, but the plan offers it. " + candidate.description;
      return candidate;
    }
    return std::nullopt;
  }

  // Empty when it may be tried.
  std::string why_only_proposed(const PlannedStep& candidate, const Knobs& changes) const {
    if (!candidate.manual.empty()) return "it takes a person: " + candidate.manual;
    Strings harms, flags;
    if (weakens_security(candidate, changes) && !runner_.options.allow_security_changes) {
      harms.emplace_back("weakens security");
      flags.emplace_back(fmt::to_string(Setting::allow_security_changes));
    }
    const auto changes_host = [](const auto& change) { return change.first.starts_with("host."); };
    if (std::ranges::any_of(changes, changes_host) && !runner_.options.allow_host_changes) {
      harms.emplace_back("changes the whole machine");
      flags.emplace_back(fmt::to_string(Setting::allow_host_changes));
    }
    if (harms.empty()) return {};
    return fmt::format("it {}, so it is tried only with {}", fmt::join(harms, " and "),
                       fmt::join(flags, " and "));
  }

  void attempt(const PlannedStep& candidate) {
    const Knobs knobs = knobs_of(current()), changes = changes_to(knobs, candidate);
    Step step{.name = candidate.name,
              .description = candidate.description,
              .reason = why_only_proposed(candidate, changes),
              .knobs = knob_texts(with_changes(knobs, changes)),
              .predicted_saving = std::exchange(predicted_saving_, std::nullopt)};
    if (!step.reason.empty()) {
      step.status = "proposed";
      runner_.options.on_progress(fmt::format("Proposing {}: {}", step.name, step.reason));
      return proposals_.push_back(std::move(step));
    }
    if (steps_.back().name == kFinalStep) runner_.directory.truncate(steps_.size() - 1);
    results_.best.reset();
    step.position = static_cast<int>(steps_.size());
    steps_.push_back(std::move(step));
    decide();
  }

  // In fresh pairs, so that the luck which got `base` kept is not held against the step.
  void measure_against(Step& base, Step& step, std::int64_t runs) {
    step.compared_with = base.name;
    Task task = runner_.task(step, knobs_of(step));
    task.runs = runs;
    task.plain_pairs = std::max(plan_.timing.repeats, kFewestPlainPairs);
    task.may_fail = step.name != kFinalStep;
    if (plan_.objective == "p99") task.runs = task.plain_pairs;
    runner_.measure({{&base, knobs_of(base), plan_.objective == "p99" ? task.runs : 0}, task}, true);
  }

  void decide() {
    Step &base = current(), &step = steps_.back();
    runner_.options.on_progress(fmt::format("Trying {}. {}", step.name, step.description));
    measure_against(base, step, 1);
    if (!step.measured()) return runner_.options.on_progress("  It failed: " + step.reason);
    const Constraints constraints = plan_.search ? plan_.search->constraints : Constraints();
    // A fault that the start has too is not this step's.
    if (why_unusable(base, constraints).empty()) step.reason = why_unusable(step, constraints);
    const std::optional<Figure> gained = figure_gained(results_, base, step, plan_.objective);
    if (step.reason.empty() && !(gained && best_against(results_, base, step, *gained).won))
      step.reason = "no gain beyond noise";
    step.decision = step.reason.empty() ? "kept" : "rejected";
    runner_.directory.save_progress();
    runner_.options.on_progress(fmt::format("  {:+.1f}% requests a second, {:+.1f}% CPU each: {}{}{}",
                                            100 * step.throughput_change->ratio, 100 * step.cpu_change->ratio,
                                            step.decision, step.reason.empty() ? "" : ", for ", step.reason));
  }

  // What made it fail may be gone, as a seccomp filter that refused io_uring.
  void retry_failures() {
    for (PlannedStep candidate : candidates_) {
      const Step* earlier = results_.find(candidate.name);
      const bool failed = earlier != nullptr && !why_invalid(*earlier, {}).empty();
      if (!failed || earlier->position > current().position) continue;
      candidate.name += kAgain;
      candidate.description = "It failed before the later steps were kept. " + candidate.description;
      if (is_open(candidate)) attempt(candidate);
    }
  }

  // Gains that are each too small to tell from noise may add up to one that is not.
  void try_small_gains_together() {
    PlannedStep together{.name = kTogetherStep};
    Strings names;
    const Figure figure = figure_named(plan_.objective);
    const std::map<std::string, std::string>& start = steps_[0].knobs;
    for (const PlannedStep& candidate : candidates_) {
      const Step* step = results_.find(candidate.name);
      if (step == nullptr || step->decision != "rejected" || !why_invalid(*step, {}).empty()) continue;
      const bool settled = std::ranges::any_of(candidate.changes, [&](const auto& change) {
        const std::string& name = change.first;
        return together.changes.contains(name) ||
               (current().knobs.contains(name) &&
                (!start.contains(name) || start.at(name) != current().knobs.at(name)));
      });
      if (settled ||
          gain_of(figure,
                  contrast_between(results_, *results_.find(step->compared_with), *step, figure).value) <= 0)
        continue;
      together.changes = with_changes(together.changes, candidate.changes);
      names.push_back(candidate.name);
    }
    together.description = fmt::format("Each of {} seemed to gain, within noise.", fmt::join(names, ", "));
    if (names.size() > 1 && is_open(together)) attempt(together);
  }

  // The steps were kept for looking good, so their product overstates the gain.
  void confirm() {
    const Figure objective = figure_named(plan_.objective);
    results_.best = {steps_[0].name, steps_[0].knobs, false, name_of(objective)};
    if (current().position == 0) return;
    if (steps_.back().name != kFinalStep) {
      steps_.push_back({.position = static_cast<int>(steps_.size()),
                        .name = kFinalStep,
                        .description = "The steps that were kept, on fresh runs against the start.",
                        .knobs = current().knobs});
    }
    Step &start = steps_[0], &last = steps_.back();
    runner_.options.on_progress("Confirming against the start.");
    measure_against(start, last, plan_.timing.repeats);
    results_.best = best_against(results_, start, last,
                                 figure_gained(results_, start, last, plan_.objective).value_or(objective));
  }

  Runner& runner_;
  const Plan& plan_;
  Observer& observer_;
  tuning::Results& results_;
  std::vector<Step>& steps_;
  const std::vector<PlannedStep> candidates_;
  std::vector<Step> proposals_;
  std::optional<double> predicted_saving_;  // for the candidate that is next
};

}  // namespace

void climb(Runner& runner, Observer& observer) { Climb(runner, observer).run(); }

}  // namespace flamewright::lab
