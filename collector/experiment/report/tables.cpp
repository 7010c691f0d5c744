#include "collector/experiment/report/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "collector/experiment/report/wording.hpp"

namespace flamewright::lab {
namespace {

using tuning::Results;
using tuning::Step;

std::string latency_text(const std::optional<double>& microseconds) {
  return microseconds ? format_duration(*microseconds * 1e3) : "";
}

ReportTable without_empty_columns(ReportTable table) {
  for (std::ptrdiff_t column = std::ssize(table.headings) - 1; column > 0; --column) {
    if (!std::ranges::all_of(table.rows, [&](const Strings& row) { return row[column].empty(); })) continue;
    table.headings.erase(table.headings.begin() + column);
    table.alignment.erase(table.alignment.begin() + column);
    for (Strings& row : table.rows) row.erase(row.begin() + column);
  }
  return table;
}

}  // namespace

ReportTable step_table(const Results& results, bool narrow) {
  ReportTable table{{"Step", "Requests/s", "Change", "Of ceiling", "CPU µs/request", "Change", "Mean", "p50",
                     "p99", "Errors", "Decision", "Bound by", "Failed checks"},
                    "lrrrrrrrrrlll"};
  for (const Step& step : results.steps) {
    if (!step.measured()) continue;
    Strings failed;
    for (const tuning::Check& check : step.checks) {
      if (check.failed()) failed.push_back(check.name);
    }
    const double rate = step.requests_per_second, cpu = step.cpu_us_per_request;
    table.rows.push_back(
        {step.name, whole_number(rate) + margin_text(step.requests_per_second_interval, rate),
         shift_text(step.throughput_change),
         step.ceiling ? fmt::format("{:.1f}%", 100 * rate / *step.ceiling) : "",
         fmt::format("{:.2f}{}", cpu, margin_text(step.cpu_us_per_request_interval, cpu)),
         shift_text(step.cpu_change), step.latency_us.p50 ? "" : latency_text(step.latency_us.mean),
         latency_text(step.latency_us.p50), latency_text(step.latency_us.p99),
         step.errors > 0 ? with_commas(*step.errors) : "", step.decision,
         narrow                   ? ""
         : step.bound_by == "cpu" ? "CPU"
                                  : "waiting",
         narrow ? "" : fmt::to_string(fmt::join(failed, ", "))});
  }
  return without_empty_columns(std::move(table));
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

ReportTable effect_table(const Results& results) {
  ReportTable table{
      {"Knob", "From", "To", "Change in " + figure_words(results.best ? results.best->objective : "")},
      "lllr"};
  for (const tuning::Effect& effect : results.effects)
    table.rows.push_back({effect.knob, effect.from, effect.to, shift_text(effect.change)});
  return table;
}

ReportTable trial_table(const Results& results) {
  ReportTable table{{"Trial", "Settings", "Requests/s", "CPU µs/request", "p99", "Not usable because"},
                    "rlrrrl"};
  for (const Step& trial : results.trials) {
    table.rows.push_back({std::to_string(trial.position + 1), trial.description,
                          trial.measured() ? whole_number(trial.requests_per_second) : "",
                          trial.measured() ? fmt::format("{:.2f}", trial.cpu_us_per_request) : "",
                          latency_text(trial.latency_us.p99), trial.reason});
  }
  return without_empty_columns(std::move(table));
}

}  // namespace flamewright::lab
