#include "gui/models/step_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"

namespace flamewright::gui {
namespace {

using SharedResults = std::shared_ptr<const tuning::Results>;

Column bar_column(const SharedResults& results, const QString& heading, double tuning::Step::* figure,
                  std::string (*format)(double)) {
  double greatest = 0;
  for (const tuning::Step& step : results->steps) greatest = std::max(greatest, step.*figure);
  return {heading,
          {},
          CellStyle::bar,
          [=](std::size_t row) {
            return results->steps[row].measured() ? format(results->steps[row].*figure) : "";
          },
          [=](std::size_t row) { return greatest > 0 ? results->steps[row].*figure / greatest : 0; }};
}

// As in a diff, orange is for worse: `worse` is the sign of a shift that is.
Column shift_column(const SharedResults& results, std::optional<tuning::Shift> tuning::Step::* change,
                    int worse) {
  const auto text = [=](std::size_t row) -> std::string {
    const std::optional<tuning::Shift>& shift = results->steps[row].*change;
    if (!shift) return {};
    const auto& [low, high] = shift->interval;
    return fmt::format("{:+.1f}%{}", 100 * shift->ratio,
                       low && high ? fmt::format(" ±{:.0f}", 50 * (*high - *low)) : "");
  };
  const auto amount = [=](std::size_t row) {
    const std::optional<tuning::Shift>& shift = results->steps[row].*change;
    return shift && shift->significant ? worse * shift->ratio : 0;
  };
  return {"Change", "Since the step before. Coloured when significant", CellStyle::change, text, amount};
}

std::string step_remarks(const tuning::Step& step) {
  if (!step.measured()) return step.reason.empty() ? step.status : step.status + ": " + step.reason;
  std::string remarks;
  for (const tuning::Check& check : step.checks) {
    if (check.failed()) remarks += (remarks.empty() ? "failed: " : ", ") + check.name;
  }
  return remarks;
}

}  // namespace

SharedTable step_table(const SharedResults& results) {
  return std::make_shared<Table>(
      Table{results->steps.size(),
            {{"Step", {}, CellStyle::text, [results](std::size_t row) { return results->steps[row].name; }},
             bar_column(results, "Requests a second", &tuning::Step::requests_per_second,
                        [](double rate) { return with_commas(std::llround(rate)); }),
             shift_column(results, &tuning::Step::throughput_change, -1),
             bar_column(results, "CPU per request", &tuning::Step::cpu_us_per_request,
                        [](double cost) { return fmt::format("{:.1f} µs", cost); }),
             shift_column(results, &tuning::Step::cpu_change, 1),
             {"Checks", "Why a step's figures are missing, or not to be trusted", CellStyle::text,
              [results](std::size_t row) { return step_remarks(results->steps[row]); }}}});
}

}  // namespace flamewright::gui
