#include "collector/experiment/report/reports.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/report/html_page.hpp"
#include "analyzer/report/markdown.hpp"
#include "analyzer/report/text_table.hpp"
#include "collector/experiment/report/chart.hpp"
#include "collector/experiment/report/wording.hpp"

namespace flamewright::lab {
namespace {

constexpr const char* kPredictionHeading = "Predicted and measured";
constexpr const char* kPredictionNote =
    "The prediction is the share of the step before that 'flamewright advise' blames on the step's rules. "
    "A profile can't see cache misses or wake-ups that go with a cost, so the gain can be greater.";
constexpr std::string_view kReportTemplate =
#include "report/report.mustache.inc"
    ;

// Each of `texts`, made safe, in `form`'s {}.
std::string each_as(const char* form, const Strings& texts, std::string (*safe)(std::string_view)) {
  std::string joined;
  for (const std::string& text : texts) joined += fmt::format(fmt::runtime(form), safe(text));
  return joined;
}

std::string table_as_text(const ReportTable& table) {
  if (table.rows.empty()) return {};
  std::vector<TextTable::Column> columns;
  columns.reserve(table.headings.size());
  for (std::size_t index = 0; index < table.headings.size(); ++index) {
    columns.push_back({table.headings[index],
                       table.alignment[index] == 'r' ? TextTable::Align::right : TextTable::Align::left});
  }
  TextTable text(std::move(columns));
  for (const Strings& row : table.rows) text.add_row(row);
  return '\n' + text.render();
}

std::string table_as_markdown(const ReportTable& table) {
  std::string text = markdown_header(table.headings, table.alignment);
  for (Strings row : table.rows) {
    for (std::string& cell : row) cell = markdown_text(cell);
    text += markdown_row(row);
  }
  return text + '\n';
}

Json table_values(const ReportTable& table) {
  const auto cells = [&](const Strings& row) {
    Json values;
    for (std::size_t index = 0; index < row.size(); ++index) {
      values.push_back({{"text", row[index]},
                        {"class", fmt::format("{} {}", table.alignment[index] == 'r' ? "number" : "",
                                              row[index].ends_with(kNoiseMark) ? "muted" : "")}});
    }
    return values;
  };
  Json values{{"headings", cells(table.headings)}};
  for (const Strings& row : table.rows) values["rows"].push_back({{"cells", cells(row)}});
  return values;
}

}  // namespace

std::string text_report(const tuning::Results& results) {
  std::string text = fmt::format("{}\n\n{}\n", printable(results.plan), printable(checks_sentence(results)));
  for (const FailedCheck& failure : failed_checks(results)) {
    text += fmt::format("  {}: {}\n{}", printable(failure.name), failure.meaning,
                        each_as("    {}\n", failure.details, printable));
  }
  text += table_as_text(step_table(results, true)) + table_as_text(prediction_table(results));
  return text + '\n' + each_as("{}\n", conclusions(results), printable) +
         each_as("{}\n", unmeasured_steps(results), printable);
}

std::string markdown_report(const tuning::Results& results) {
  std::string text = fmt::format("# {}\n\n**{}**\n\n", markdown_text(results.plan), checks_sentence(results));
  for (const FailedCheck& failure : failed_checks(results)) {
    text += fmt::format("- {}: {}\n{}", markdown_code(failure.name), failure.meaning,
                        each_as("  - {}\n", failure.details, markdown_text));
  }
  text += fmt::format("\n## Results\n\n{}\n\n{}\n\n", markdown_text(results.description),
                      each_as("{} ", conclusions(results), markdown_text));
  text +=
      table_as_markdown(step_table(results)) + each_as("- {}\n", unmeasured_steps(results), markdown_text);
  text += fmt::format("\n{}\n\n![Chart]({})\n\n", markdown_text(method_note(results)), kChartFile);
  if (const ReportTable table = prediction_table(results); !table.rows.empty()) {
    text += fmt::format("## {}\n\n{}\n\n{}", kPredictionHeading, kPredictionNote, table_as_markdown(table));
  }
  for (const tuning::Step& step : results.steps) {
    if (!step.measured()) continue;
    text += fmt::format("## {}\n\n{}", markdown_text(step.name),
                        each_as("{}\n\n", step_story(results, step), markdown_text));
    if (!step.flame_graph.empty()) text += fmt::format("[Flame graph]({})\n", step.flame_graph);
    if (!step.diff_graph.empty()) text += fmt::format("· [Diff with the step before]({})\n", step.diff_graph);
    text += '\n';
  }
  return text;
}

std::string html_report(const tuning::Results& results, const std::map<std::string, InlineGraphs>& graphs) {
  const std::vector<FailedCheck> failures = failed_checks(results);
  const Strings unmeasured = unmeasured_steps(results);
  Json page{{"page_title", results.plan},
            {"page_style", ".picture { margin-top: 12px; } ul { margin: 0 0 8px; }\n"},
            {"verdict_class", failures.empty() ? "good" : "bad"},
            {"checks", checks_sentence(results)},
            {"description", results.description},
            {"conclusions", conclusions(results)},
            {"step_table", table_values(step_table(results))},
            {"has_unmeasured", !unmeasured.empty()},
            {"unmeasured", unmeasured},
            {"chart", draw_chart(results)},
            {"method", method_note(results)},
            {"prediction_heading", kPredictionHeading},
            {"prediction_note", kPredictionNote}};
  for (const FailedCheck& failure : failures)
    page["failures"].push_back(
        {{"name", failure.name}, {"meaning", failure.meaning}, {"details", failure.details}});
  if (const ReportTable table = prediction_table(results); !table.rows.empty())
    page["prediction_table"] = table_values(table);
  for (const tuning::Step& step : results.steps) {
    if (!step.measured()) continue;
    const InlineGraphs pictures = graphs.contains(step.name) ? graphs.at(step.name) : InlineGraphs();
    page["steps"].push_back({{"name", step.name},
                             {"story", step_story(results, step)},
                             {"flame_graph", pictures.flame_graph},
                             {"diff_graph", pictures.diff_graph}});
  }
  StringSink html;
  write_html_page(kReportTemplate, page, html);
  return std::move(html.text);
}

}  // namespace flamewright::lab
