#include "collector/experiment/report/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyzer/base/text.hpp"
#include "collector/experiment/judge/checks.hpp"
#include "collector/experiment/judge/shift.hpp"

namespace flamewright::lab {
namespace {

using tuning::Results;
using tuning::Step;

constexpr std::size_t kDetailsShown = 2;

std::string percent_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

// As a margin where it reaches about as far each way.
std::string interval_text(const tuning::Shift& shift) {
  const auto& [low, high] = shift.interval;
  if (!low) return {};
  if (!high) return fmt::format(" ({:+.0f}% or more)", 100 * *low);
  if (std::abs(*high + *low - 2 * shift.ratio) < 0.05 * (*high - *low)) return margin_text(shift.interval, 1);
  return fmt::format(" ({:+.1f}% to {:+.1f}%)", 100 * *low, 100 * *high);
}

std::string shift_phrase(const tuning::Shift& shift) {
  const char* doubt = !shift.interval.low ? ", from one run each"
                      : shift.significant ? ""
                                          : ", which is within noise";
  return fmt::format("{:+.1f}%{}{}", 100 * shift.ratio, interval_text(shift), doubt);
}

std::vector<const Step*> measured_steps(const Results& results) {
  std::vector<const Step*> steps;
  for (const Step& step : results.steps) {
    if (step.measured()) steps.push_back(&step);
  }
  return steps;
}

Strings end_to_end(const Results& results, const Step& first, const Step& last) {
  const auto change = [&](Figure figure) {
    return shift_phrase(shift_of(contrast_between(results, first, last, figure)));
  };
  return {fmt::format("From {} to {}, CPU per request went from {:.2f} to {:.2f} µs: {}.", first.name,
                      last.name, first.cpu_us_per_request, last.cpu_us_per_request, change(Figure::cpu)),
          fmt::format("Requests a second went from {} to {}: {}.", whole_number(first.requests_per_second),
                      whole_number(last.requests_per_second), change(Figure::throughput))};
}

std::string curve_sentence(const Results& results, const tuning::Curve& curve) {
  const std::string subject =
      curve.held.empty() ? "Throughput" : fmt::format("With {}, throughput", curve.held);
  if (curve.shape == "flat") return fmt::format("{} is flat along {}.", subject, curve.knob);
  const Step& best = *results.find(curve.best);
  const char* verb = curve.shape == "peak"     ? "peaks"
                     : curve.shape == "knee"   ? "has its knee"
                     : curve.shape == "choice" ? "is highest"
                                               : "is still rising";
  return fmt::format("{} {} at {}={}, with {} requests a second.", subject, verb, curve.knob,
                     best.knobs.at(curve.knob), whole_number(best.requests_per_second));
}

std::string bound_sentence(const std::vector<const Step*>& steps) {
  Strings waiting;
  for (const Step* step : steps) {
    if (step->bound_by == "waiting") waiting.push_back(step->name);
  }
  if (waiting.empty()) return "The server was bound by CPU.";
  if (waiting.size() == steps.size()) return "The server was bound by waiting, not by CPU.";
  return fmt::format("The server was bound by waiting in {}, and by CPU in the rest.",
                     fmt::join(waiting, ", "));
}

// The knobs that differ from those of `before`, which may be null.
Strings changed_settings(const Step* before, const Step& step) {
  Strings settings;
  for (const auto& [name, value] : step.knobs) {
    const bool kept = before != nullptr && before->knobs.contains(name) && before->knobs.at(name) == value;
    if (!kept) settings.push_back(fmt::format("{} = {}", name, value.empty() ? "\"\"" : value));
  }
  return settings;
}

std::string winner_sentence(const Results& results) {
  if (!results.best) {
    return results.complete && !results.trials.empty() ? "No setting won: none kept to the constraints."
                                                       : "No step has won so far.";
  }
  const tuning::Best& best = *results.best;
  const Step& step = *results.find(best.step);
  const std::string name = results.mode == "search" ? "The best setting of the search"
                           : results.mode == "auto" ? "The steps that were kept"
                                                    : step.name;
  if (!best.change) {
    if (!results.steps[0].measured() && results.mode == "search")
      return name + " works, and the start does not.";
    if (results.mode.empty() && measured_steps(results).size() == 1)
      return fmt::format("No step won: only {} was measured.", step.name);
    return fmt::format("No step won: none is better than {} by more than noise.", step.name);
  }
  std::string change = fmt::format("{} changed by {} against {}", figure_words(best.objective),
                                   shift_phrase(*best.change), best.against);
  const std::size_t steps = measured_steps(results).size();
  if (results.mode.empty() && steps > 2 && best.change->interval.low &&
      (step.position > 0 || !results.curves.empty()))
    change += fmt::format(", with the interval widened for a choice among {} steps", steps);
  return best.won ? fmt::format("{} won: {}.", name, change)
                  : fmt::format("No step won for certain. {} did best: {}.", name, change);
}

std::string plain_sentences(const std::vector<const Step*>& steps) {
  std::map<std::string, Strings> by_reason;
  for (const Step* step : steps) {
    if (!step->plain_because.empty()) by_reason[step->plain_because].push_back(step->name);
  }
  Strings sentences;
  for (const auto& [reason, names] : by_reason)
    sentences.push_back(fmt::format("Not interleaved: {}, since {}.", fmt::join(names, ", "), reason));
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

std::string whole_number(double number) { return with_commas(std::llround(number)); }

std::string margin_text(const tuning::Interval& interval, double of) {
  return interval.low && interval.high ? " ±" + percent_text((*interval.high - *interval.low) / 2 / of) : "";
}

std::string shift_text(const std::optional<tuning::Shift>& shift) {
  if (!shift) return {};
  if (!shift->interval.low) return fmt::format("{:+.1f}% (one run)", 100 * shift->ratio);
  return fmt::format("{:+.1f}%{}", 100 * shift->ratio,
                     shift->significant ? interval_text(*shift) : kNoiseMark);
}

std::string figure_words(const std::string& objective) {
  return objective == "cpu" ? "CPU per request" : objective == "p99" ? "p99 latency" : "requests a second";
}

Strings headline(const Results& results) {
  Strings lines{winner_sentence(results)};
  if (!results.best || results.best->step == results.steps[0].name) return lines;
  const Step& step = *results.find(results.best->step);
  if (const Strings settings = changed_settings(&results.steps[0], step);
      results.curves.empty() && !settings.empty())
    lines.push_back(fmt::format("Settings: {}.", fmt::join(settings, ", ")));
  if (results.best->won && step.compared_with == results.best->against && !step.diff_graph.empty()) {
    lines.push_back(fmt::format("Why: {}", step.explanation));
    lines.push_back(fmt::format("Flame graph of the change: {}", step.diff_graph));
  }
  return lines;
}

std::vector<FailedCheck> failed_checks(const Results& results) {
  std::vector<FailedCheck> failures;
  for (const Step& step : results.steps) {
    for (const tuning::Check& check : step.checks) {
      if (!check.failed()) continue;
      auto failure = std::ranges::find(failures, check.name, &FailedCheck::name);
      if (failure == failures.end())
        failure = failures.insert(failure, {check.name, meaning_of_failure(check.name)});
      failure->details.push_back(fmt::format("{}: {}", step.name, check.detail));
    }
  }
  for (FailedCheck& failure : failures) {
    if (failure.details.size() <= kDetailsShown + 1) continue;
    const auto more = static_cast<std::int64_t>(failure.details.size() - kDetailsShown);
    failure.details.resize(kDetailsShown);
    failure.details.push_back("and " + counted(more, "more step"));
  }
  return failures;
}

std::string checks_sentence(const Results& results) {
  std::set<std::string> made;
  std::map<std::string, std::string> skipped;  // with the reason
  for (const Step& step : results.steps) {
    for (const tuning::Check& check : step.checks) {
      if (check.status == "unchecked") {
        skipped.emplace(check.name, check.detail);
      } else {
        made.insert(check.name);
      }
    }
  }
  if (made.empty()) return "Nothing is measured yet.";
  const std::size_t failures = failed_checks(results).size();
  std::string text = failures == 0 ? fmt::format("All {} checks passed.", made.size())
                                   : fmt::format("{} of {} checks failed.", failures, made.size());
  for (const auto& [name, reason] : skipped) {
    if (!made.contains(name)) text += fmt::format(" The {} check was skipped: {}.", name, reason);
  }
  return text;
}

Strings conclusions(const Results& results) {
  const std::vector<const Step*> steps = measured_steps(results);
  if (steps.empty()) return {};
  Strings sentences;
  const Step* last = results.mode.empty() ? steps.back()
                     : results.best       ? results.find(results.best->step)
                                          : nullptr;
  if (results.curves.empty() && last != nullptr && last != steps.front())
    sentences = end_to_end(results, *steps.front(), *last);
  if (!results.trials.empty()) {
    const auto unusable =
        std::ranges::count_if(results.trials, [](const Step& it) { return !it.reason.empty(); });
    sentences.push_back(fmt::format("The search made {}, of which {} failed or broke a constraint.",
                                    counted(std::ssize(results.trials), "trial"), unusable));
  }
  for (const tuning::Curve& curve : results.curves) sentences.push_back(curve_sentence(results, curve));
  sentences.push_back(bound_sentence(steps));
  if (std::string plain = plain_sentences(steps); !plain.empty()) sentences.push_back(std::move(plain));
  if (!results.complete) sentences.emplace_back("The plan has not run to its end.");
  return sentences;
}

Strings unmeasured_steps(const Results& results) {
  Strings lines;
  for (const Step& step : results.steps) {
    if (step.measured()) continue;
    lines.push_back(fmt::format("{} {} {}{}{}", step.name, step.status == "failed" ? "has" : "is",
                                step.status, step.reason.empty() ? "" : ": ", step.reason));
  }
  return lines;
}

std::string method_note(const Results& results) {
  std::size_t runs = 0, pairs = 0;
  for (const Step& step : results.steps) {
    runs = std::max(runs, step.runs.size());
    if (step.paired()) pairs = std::max(pairs, step.pairs.size());
  }
  std::string note = fmt::format("Up to {} of {} s a step, in shuffled order, on Linux {} with {}. ",
                                 counted(static_cast<std::int64_t>(runs), "plain run"),
                                 results.seconds_per_run, results.kernel, counted(results.cpus, "CPU"));
  if (pairs > 0) {
    note += fmt::format(
        "Changes come from up to {} of fresh servers. Runs without interleaving give the latencies and the "
        "checks. Each step's level is those runs' average, adjusted by the interleaved changes. ",
        counted(static_cast<std::int64_t>(pairs), "pair"));
  }
  return note + figures_note(results);
}

std::string figures_note(const Results& results) {
  const bool explained =
      std::ranges::any_of(results.steps, [](const Step& step) { return !step.explanation.empty(); });
  return fmt::format(
      "± is a confidence interval: 95% for a level, and 99% for a change. A change is called noise exactly "
      "when its interval includes 0.{}",
      explained
          ? " 'Why' compares only the runs that were profiled, so its times can differ from the table's."
          : "");
}

Strings step_story(const Results& results, const Step& step) {
  Strings story;
  if (!step.description.empty()) story.push_back(step.description);
  const Step* before = results.find(step.compared_with);
  const Strings settings = changed_settings(before, step);
  if (!settings.empty()) story.push_back(fmt::format("Sets {}.", fmt::join(settings, ", ")));
  if (before == nullptr || !step.cpu_change) return story;
  if (settings.empty()) story.emplace_back("Sets no knob to a new value.");
  story.push_back(fmt::format("Against {}: CPU per request {}; requests a second {}.", before->name,
                              shift_phrase(*step.cpu_change), shift_phrase(*step.throughput_change)));
  if (!step.explanation.empty()) story.push_back("Why: " + step.explanation);
  if (step.decision == "rejected") story.push_back(fmt::format("It was rejected: {}.", step.reason));
  return story;
}

}  // namespace flamewright::lab
