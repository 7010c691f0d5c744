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

std::string table_as_html(const ReportTable& table) {
  const auto cells = [&](const char* tag, const Strings& row) {
    std::string html = "<tr>";
    for (std::size_t index = 0; index < row.size(); ++index) {
      html +=
          fmt::format(R"(<{0} class="{1} {2}">{3}</{0}>)", tag, table.alignment[index] == 'r' ? "number" : "",
                      row[index].ends_with("(noise)") ? "muted" : "", escape_markup(row[index]));
    }
    return html + "</tr>\n";
  };
  std::string body;
  for (const Strings& row : table.rows) body += cells("td", row);
  return fmt::format("<div class=\"panel\"><table><thead>{}</thead><tbody>\n{}</tbody></table></div>\n",
                     cells("th", table.headings), body);
}

std::string html_panel(const std::string& picture) {
  return picture.empty() ? "" : fmt::format("<div class=\"panel picture\">{}</div>\n", picture);
}

std::string html_lead(const tuning::Results& results) {
  const std::vector<FailedCheck> failures = failed_checks(results);
  std::string html = fmt::format("<div class=\"verdict {}\"><h1>{}</h1>\n<p><strong>{}</strong></p>\n",
                                 failures.empty() ? "good" : "bad", escape_markup(results.plan),
                                 escape_markup(checks_sentence(results)));
  for (const FailedCheck& failure : failures) {
    html +=
        fmt::format("<p><code>{}</code>: {}</p><ul class=\"muted\">{}</ul>\n", escape_markup(failure.name),
                    escape_markup(failure.meaning), each_as("<li>{}</li>", failure.details, escape_markup));
  }
  return html + "</div>\n";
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
  std::string html = html_opening(results.plan, ".picture { margin-top: 12px; } ul { margin: 0 0 8px; }\n");
  html += html_lead(results);
  html +=
      fmt::format("<h2>Results</h2>\n<p class=\"muted\">{}</p>\n<p>{}</p>\n",
                  escape_markup(results.description), each_as("{} ", conclusions(results), escape_markup));
  html += table_as_html(step_table(results));
  if (const Strings lines = unmeasured_steps(results); !lines.empty()) {
    html += fmt::format("<ul class=\"warnings\">{}</ul>\n", each_as("<li>{}</li>", lines, escape_markup));
  }
  html += html_panel(draw_chart(results));
  html += fmt::format("<p class=\"muted\">{}</p>\n", escape_markup(method_note(results)));
  if (const ReportTable table = prediction_table(results); !table.rows.empty()) {
    html += fmt::format("<h2>{}</h2>\n<p class=\"muted\">{}</p>\n{}", kPredictionHeading, kPredictionNote,
                        table_as_html(table));
  }
  for (const tuning::Step& step : results.steps) {
    if (!step.measured()) continue;
    html += fmt::format("<h2>{}</h2>\n{}", escape_markup(step.name),
                        each_as("<p>{}</p>\n", step_story(results, step), escape_markup));
    if (const auto found = graphs.find(step.name); found != graphs.end()) {
      html += html_panel(found->second.flame_graph) + html_panel(found->second.diff_graph);
    }
  }
  return html + html_closing();
}

}  // namespace flamewright::lab
