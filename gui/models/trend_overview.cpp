#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/trend_chart.hpp"
#include "analyzer/report/trend_report.hpp"
#include "analyzer/trend/commit_trend.hpp"
#include "gui/models/json_report.hpp"

namespace flamewright::gui {
namespace {

// The sum of the changes that stand out from the noise, in per cent.
double significant_change(const Trend& trend) {
  double factor = 1;
  for (const TrendChange& change : trend.changes) factor *= 1 + change.percent.value / 100;
  return 100 * (factor - 1);
}

SharedTable trend_table(const std::shared_ptr<const std::vector<Trend>>& trends) {
  const auto cell = [&](std::string (*text)(const Trend&)) {
    return [trends, text](std::size_t row) { return text((*trends)[row]); };
  };
  return std::make_shared<Table>(
      Table{trends->size(),
            {{"Name", {}, CellStyle::text, cell([](const Trend& it) { return it.name; })},
             {"At first", {}, CellStyle::number, cell([](const Trend& it) {
                return format_cost(it, it.points.front().cost);
              })},
             {"At last", {}, CellStyle::number, cell([](const Trend& it) {
                return format_cost(it, it.points.back().cost);
              })},
             {"Change", "All change points and creep together", CellStyle::change, cell([](const Trend& it) {
                return it.changes.empty() ? "none" : format_signed(significant_change(it));
              }),
              [trends](std::size_t row) { return significant_change((*trends)[row]) / 100; }}}});
}

Overview overview_of(const std::string& path, std::vector<Trend> found, std::optional<std::size_t> row) {
  if (found.empty()) throw Error(path, "holds no measured benchmark");
  const auto trends = std::make_shared<const std::vector<Trend>>(std::move(found));
  const auto worst = std::ranges::max_element(*trends, {}, significant_change) - trends->begin();
  Overview overview{path, trend_table(trends),
                    row && *row < trends->size() ? *row : static_cast<std::size_t>(worst)};
  const Trend& trend = (*trends)[overview.row];
  overview.head.title = trend.name;
  overview.chart = draw_trends({&trend, 1}, false);
  StringSink text;
  write_trend_report({trend}, DiffFormat::text, text);
  overview.text = std::move(text.text);
  return overview;
}

}  // namespace

std::optional<Overview> trend_overview(const std::string& path, std::optional<std::size_t> row) {
  if (const std::vector<HistoryEntry> history = read_history(path); !history.empty())
    return overview_of(path, trends_of_history(history), row);
  return read_json_report(
      path, "trends", [&](const Json& report) { return overview_of(path, trends_of_report(report), row); });
}

}  // namespace flamewright::gui
