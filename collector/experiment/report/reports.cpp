#include "collector/experiment/report/reports.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/report/html_page.hpp"
#include "analyzer/report/markdown.hpp"
#include "analyzer/report/text_table.hpp"
#include "collector/experiment/report/chart.hpp"
#include "collector/experiment/report/tables.hpp"
#include "collector/experiment/report/wording.hpp"

namespace flamewright::lab {
namespace {

constexpr std::string_view kReportTemplate =
#include "report/report.mustache.inc"
    ;

struct Appendix {
  const char* heading;
  const char* note;
  ReportTable table;
};

// Those that have rows.
std::vector<Appendix> appendices(const tuning::Results& results) {
  std::vector<Appendix> parts{
      {"What each knob does",
       results.mode.empty()
           ? "The change from each knob's worst value to its best, averaged over the other knobs."
           : "The change from each knob's starting value to its best, with the other knobs at their best.",
       effect_table(results)},
      {"Predicted and measured",
       "The prediction is the share of the step before that 'flamewright advise' blames on the step's rules. "
       "A profile can't see cache misses or wake-ups that go with a cost, so the gain can be greater.",
       prediction_table(results)},
      {"Trials",
       "In the order tried. Trials are short and noisy, so the best of them looks better than it is.",
       trial_table(results)}};
  std::erase_if(parts, [](const Appendix& part) { return part.table.rows.empty(); });
  return parts;
}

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
  std::string text =
      fmt::format("{}\n\n{}\n{}\n", printable(results.plan), each_as("{}\n", headline(results), printable),
                  printable(checks_sentence(results)));
  for (const FailedCheck& failure : failed_checks(results)) {
    text += fmt::format("  {}: {}\n{}", printable(failure.name), failure.meaning,
                        each_as("    {}\n", failure.details, printable));
  }
  text += table_as_text(step_table(results, true)) + table_as_text(effect_table(results)) +
          table_as_text(prediction_table(results));
  return text + '\n' + each_as("{}\n", conclusions(results), printable) +
         each_as("{}\n", unmeasured_steps(results), printable) + figures_note(results) + '\n';
}

std::string markdown_report(const tuning::Results& results) {
  const Strings opening = headline(results);
  std::string text =
      fmt::format("# {}\n\n**{}**\n\n{}{}\n\n", markdown_text(results.plan), markdown_text(opening[0]),
                  each_as("{}\n\n", {opening.begin() + 1, opening.end()}, markdown_text),
                  markdown_text(checks_sentence(results)));
  for (const FailedCheck& failure : failed_checks(results)) {
    text += fmt::format("- {}: {}\n{}", markdown_code(failure.name), failure.meaning,
                        each_as("  - {}\n", failure.details, markdown_text));
  }
  text += fmt::format("\n## Results\n\n{}\n\n{}\n\n", markdown_text(results.description),
                      each_as("{} ", conclusions(results), markdown_text));
  text +=
      table_as_markdown(step_table(results)) + each_as("- {}\n", unmeasured_steps(results), markdown_text);
  text += fmt::format("\n{}\n\n![Chart]({})\n\n", markdown_text(method_note(results)), kChartFile);
  for (const Appendix& part : appendices(results))
    text += fmt::format("## {}\n\n{}\n\n{}", part.heading, part.note, table_as_markdown(part.table));
  for (const tuning::Step& step : results.steps) {
    if (!step.measured()) continue;
    text += fmt::format("## {}\n\n{}", markdown_text(step.name),
                        each_as("{}\n\n", step_story(results, step), markdown_text));
    if (!step.flame_graph.empty()) text += fmt::format("[Flame graph]({})\n", step.flame_graph);
    if (!step.diff_graph.empty())
      text += fmt::format("· [Diff with {}]({})\n", markdown_text(step.compared_with), step.diff_graph);
    text += '\n';
  }
  return text;
}

std::string html_report(const tuning::Results& results, const std::map<std::string, InlineGraphs>& graphs) {
  const std::vector<FailedCheck> failures = failed_checks(results);
  const Strings unmeasured = unmeasured_steps(results), opening = headline(results);
  Json page{{"page_title", results.plan},
            {"page_style", ".picture { margin-top: 12px; } ul { margin: 0 0 8px; }\n"},
            {"verdict_class", !failures.empty()                   ? "bad"
                              : results.best && results.best->won ? "good"
                                                                  : ""},
            {"winner", opening[0]},
            {"winner_details", Strings(opening.begin() + 1, opening.end())},
            {"checks", checks_sentence(results)},
            {"description", results.description},
            {"conclusions", conclusions(results)},
            {"step_table", table_values(step_table(results))},
            {"has_unmeasured", !unmeasured.empty()},
            {"unmeasured", unmeasured},
            {"chart", draw_chart(results)},
            {"method", method_note(results)}};
  for (const FailedCheck& failure : failures)
    page["failures"].push_back(
        {{"name", failure.name}, {"meaning", failure.meaning}, {"details", failure.details}});
  for (const Appendix& part : appendices(results)) {
    Json values = table_values(part.table);
    values.update({{"heading", part.heading}, {"note", part.note}});
    page["appendices"].push_back(std::move(values));
  }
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
