#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "analyzer/base/text.hpp"
#include "analyzer/tuning/results.hpp"
#include "gui/models/overview.hpp"

namespace flamewright::gui {
namespace {

using SharedSteps = std::shared_ptr<const std::vector<tuning::Step>>;

Column bar_column(const SharedSteps& steps, const QString& heading, double tuning::Step::* figure,
                  std::string (*format)(double)) {
  double greatest = 0;
  for (const tuning::Step& step : *steps) greatest = std::max(greatest, step.*figure);
  return {heading,
          {},
          CellStyle::bar,
          [=](std::size_t row) { return (*steps)[row].measured() ? format((*steps)[row].*figure) : ""; },
          [=](std::size_t row) { return greatest > 0 ? (*steps)[row].*figure / greatest : 0; }};
}

// As in a diff, orange is for worse: `worse` is the sign of a shift that is.
Column shift_column(const SharedSteps& steps, std::optional<tuning::Shift> tuning::Step::* change,
                    int worse) {
  const auto text = [=](std::size_t row) -> std::string {
    const std::optional<tuning::Shift>& shift = (*steps)[row].*change;
    if (!shift) return {};
    const auto& [low, high] = shift->interval;
    return fmt::format("{:+.1f}%{}", 100 * shift->ratio,
                       low && high ? fmt::format(" ±{:.1f}", 50 * (*high - *low)) : "");
  };
  const auto amount = [=](std::size_t row) {
    const std::optional<tuning::Shift>& shift = (*steps)[row].*change;
    return shift && shift->significant ? worse * shift->ratio : 0;
  };
  return {"Change", "Since the step before. Coloured when significant", CellStyle::change, text, amount};
}

std::string step_remarks(const tuning::Step& step) {
  if (!step.measured() || !step.reason.empty())
    return step.reason.empty() ? step.status : step.status + ": " + step.reason;
  std::string remarks;
  for (const tuning::Check& check : step.checks) {
    if (check.failed()) remarks += (remarks.empty() ? "failed: " : ", ") + check.name;
  }
  return remarks;
}

SharedTable step_table(const SharedSteps& steps) {
  return std::make_shared<Table>(
      Table{steps->size(),
            {{"Step", {}, CellStyle::text, [steps](std::size_t row) { return (*steps)[row].name; }},
             bar_column(steps, "Requests a second", &tuning::Step::requests_per_second,
                        [](double rate) { return with_commas(std::llround(rate)); }),
             shift_column(steps, &tuning::Step::throughput_change, -1),
             bar_column(steps, "CPU per request", &tuning::Step::cpu_us_per_request,
                        [](double cost) { return fmt::format("{:.1f} µs", cost); }),
             shift_column(steps, &tuning::Step::cpu_change, 1),
             {"Checks", "Why a step's figures are missing, or not to be trusted", CellStyle::text,
              [steps](std::size_t row) { return step_remarks((*steps)[row]); }}}});
}

// The best of a search, else the last that was measured.
std::size_t leading_step(const tuning::Results& results, const std::string& path) {
  const tuning::Step* best =
      results.best && !results.trials.empty() ? results.find(results.best->step) : nullptr;
  if (best != nullptr) return static_cast<std::size_t>(best - results.steps.data());
  for (std::size_t row = results.steps.size(); row-- > 0;) {
    if (results.steps[row].measured()) return row;
  }
  if (results.trials.empty())
    throw Error(path, "no step has been measured yet", "Let 'flamewright tune' run on.");
  return results.steps.size();
}

}  // namespace

std::optional<Overview> tuning_overview(const std::string& path, std::optional<std::size_t> row) {
  if (!tuning::is_results(path)) return std::nullopt;
  const tuning::Results results = tuning::read_results(path);
  const auto steps = std::make_shared<std::vector<tuning::Step>>(results.steps);
  for (const tuning::Step& trial : results.trials)
    steps->emplace_back(trial).name += ": " + trial.description;
  const std::string top = tuning::results_directory(path) + '/';
  Overview overview{top + tuning::kResultsFile, step_table(steps),
                    row && *row < steps->size() ? *row : leading_step(results, path)};
  const tuning::Step& step = (*steps)[overview.row];
  const tuning::Step* before = results.find(step.compared_with);
  overview.head.title = step.name;
  const auto is_there = [&](const std::string& directory) {
    std::error_code absent;
    return !directory.empty() && std::filesystem::is_directory(top + directory, absent);
  };
  if (before != nullptr && step.paired() && is_there(step.pair_directory)) {
    // The step's verdict comes from its pairs, so its diff must too.
    overview.base = {before->name, top + step.pair_directory + "/base"};
    overview.head.directory = top + step.pair_directory + "/head";
  } else if (is_there(step.directory)) {
    overview.head.directory = top + step.directory;
    if (before != nullptr && is_there(before->directory))
      overview.base = {before->name, top + before->directory};
  } else {
    overview.text =
        fmt::format("{} has no profile.\n{}\n", printable(step.name), printable(step_remarks(step)));
    for (const auto& [knob, value] : step.knobs)
      overview.text += fmt::format("{} = {}\n", printable(knob), printable(value));
  }
  return overview;
}

}  // namespace flamewright::gui
