#include "collector/experiment/report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "collector/experiment/judge/checks.hpp"
#include "collector/experiment/judge/summary.hpp"

namespace flamewright::lab {
namespace {

using tuning::Results;
using tuning::Step;

constexpr std::size_t kDetailsShown = 2;

std::string whole_number(double number) { return with_commas(std::llround(number)); }

std::string margin_text(const tuning::Interval& interval, double of) {
  return interval.low && interval.high ? fmt::format(" ±{:.0f}%", 50 * (*interval.high - *interval.low) / of)
                                       : "";
}

std::string shift_text(const std::optional<tuning::Shift>& shift) {
  if (!shift) return {};
  if (!shift->interval.low) return fmt::format("{:+.1f}% (one run)", 100 * shift->ratio);
  return fmt::format("{:+.1f}%{}", 100 * shift->ratio,
                     shift->significant ? margin_text(shift->interval, 1) : kNoiseMark);
}

std::string shift_phrase(const tuning::Shift& shift) {
  const char* doubt = !shift.interval.low ? ", from one run each"
                      : shift.significant ? ""
                                          : ", which is within noise";
  return fmt::format("{:+.1f}%{}{}", 100 * shift.ratio, margin_text(shift.interval, 1), doubt);
}

std::string latency_text(const std::optional<double>& microseconds) {
  return microseconds ? format_duration(*microseconds * 1e3) : "";
}

std::vector<const Step*> measured_steps(const Results& results) {
  std::vector<const Step*> steps;
  for (const Step& step : results.steps) {
    if (step.measured()) steps.push_back(&step);
  }
  return steps;
}

Strings end_to_end(const Step& first, const Step& last) {
  return {fmt::format("From {} to {}, CPU per request went from {:.2f} to {:.2f} µs ({}).", first.name,
                      last.name, first.cpu_us_per_request, last.cpu_us_per_request,
                      shift_phrase(shift_between(first, last, &tuning::Run::cpu_us_per_request))),
          fmt::format("Requests a second went from {} to {} ({}).", whole_number(first.requests_per_second),
                      whole_number(last.requests_per_second),
                      shift_phrase(shift_between(first, last, &tuning::Run::requests_per_second)))};
}

std::string curve_sentence(const Results& results, const tuning::Curve& curve) {
  const std::string subject =
      curve.held.empty() ? "Throughput" : fmt::format("With {}, throughput", curve.held);
  if (curve.shape == "flat") return fmt::format("{} is flat along {}.", subject, curve.knob);
  const Step& best = *results.find(curve.best);
  const char* verb = curve.shape == "peak"   ? "peaks"
                     : curve.shape == "knee" ? "has its knee"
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

void drop_column(ReportTable& table, std::ptrdiff_t column) {
  table.headings.erase(table.headings.begin() + column);
  table.alignment.erase(table.alignment.begin() + column);
  for (Strings& row : table.rows) row.erase(row.begin() + column);
}

}  // namespace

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
  if (results.curves.empty() && steps.size() > 1) sentences = end_to_end(*steps.front(), *steps.back());
  for (const tuning::Curve& curve : results.curves) sentences.push_back(curve_sentence(results, curve));
  sentences.push_back(bound_sentence(steps));
  if (!results.complete) sentences.emplace_back("The plan has not run to its end.");
  return sentences;
}

Strings unmeasured_steps(const Results& results) {
  Strings lines;
  for (const Step& step : results.steps) {
    if (step.measured()) continue;
    lines.push_back(
        fmt::format("{} is {}{}{}", step.name, step.status, step.reason.empty() ? "" : ": ", step.reason));
  }
  return lines;
}

std::string method_note(const Results& results) {
  return fmt::format(
      "Means of {} of {} s a step, in shuffled order, on Linux {} with {}. ± is a 95% interval. Each change "
      "is "
      "against the step before, and is called noise unless Welch's test on the runs finds it at the 5% "
      "level.",
      counted(results.repeats, "run"), results.seconds_per_run, results.kernel, counted(results.cpus, "CPU"));
}

ReportTable step_table(const Results& results, bool narrow) {
  ReportTable table{{"Step", "Requests/s", "Change", "Of ceiling", "CPU µs/request", "Change", "p50", "p99",
                     "Errors", "Bound by", "Failed checks"},
                    "lrrrrrrrrll"};
  for (const Step* step : measured_steps(results)) {
    Strings failed;
    for (const tuning::Check& check : step->checks) {
      if (check.failed()) failed.push_back(check.name);
    }
    const double rate = step->requests_per_second, cpu = step->cpu_us_per_request;
    table.rows.push_back(
        {step->name, whole_number(rate) + margin_text(step->requests_per_second_interval, rate),
         shift_text(step->throughput_change),
         step->ceiling ? fmt::format("{:.1f}%", 100 * rate / *step->ceiling) : "",
         fmt::format("{:.2f}{}", cpu, margin_text(step->cpu_us_per_request_interval, cpu)),
         shift_text(step->cpu_change), latency_text(step->latency_us.p50), latency_text(step->latency_us.p99),
         step->errors > 0 ? with_commas(step->errors) : "",
         narrow                    ? ""
         : step->bound_by == "cpu" ? "CPU"
                                   : "waiting",
         narrow ? "" : fmt::to_string(fmt::join(failed, ", "))});
  }
  for (std::ptrdiff_t column = std::ssize(table.headings) - 1; column > 0; --column) {
    if (std::ranges::all_of(table.rows, [&](const Strings& row) { return row[column].empty(); }))
      drop_column(table, column);
  }
  return table;
}

ReportTable prediction_table(const Results& results) {
  ReportTable table{{"Step", "Predicted change in CPU per request", "Measured"}, "lrr"};
  for (const Step& step : results.steps) {
    if (!step.predicted_saving || !step.cpu_change) continue;
    table.rows.push_back(
        {step.name, fmt::format("{:.1f}%", 0 - 100 * *step.predicted_saving), shift_text(step.cpu_change)});
  }
  return table;
}

Strings step_story(const Results& results, const Step& step) {
  Strings story;
  if (!step.description.empty()) story.push_back(step.description);
  const Step* before = results.find(step.compared_with);
  Strings settings;
  for (const auto& [name, value] : step.knobs) {
    const bool kept = before != nullptr && before->knobs.contains(name) && before->knobs.at(name) == value;
    if (!kept) settings.push_back(fmt::format("{} = {}", name, value.empty() ? "\"\"" : value));
  }
  if (!settings.empty()) story.push_back(fmt::format("Sets {}.", fmt::join(settings, ", ")));
  if (before == nullptr) return story;
  if (settings.empty()) story.emplace_back("Sets no knob to a new value.");
  story.push_back(fmt::format("Against {}: CPU per request {}; requests a second {}.", before->name,
                              shift_phrase(*step.cpu_change), shift_phrase(*step.throughput_change)));
  return story;
}

}  // namespace flamewright::lab
