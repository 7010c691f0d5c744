#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/html_page.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kRowsInPage = 2'000;
constexpr std::string_view kDiffStyle = R"(.path { display: block; color: var(--muted); font-size: 12px; }
.scrolling { max-height: 640px; padding-top: 0; }
.scrolling th { position: sticky; top: 0; padding-top: 9px; background: #fff; }
)";
constexpr std::string_view kDiffTemplate =
#include "diff.mustache.inc"
    ;

Json side_card(const Comparison& comparison, std::string_view title, const SideSummary& side) {
  const std::string& command = side.metadata.command;
  return {{"title", title},
          {"cost", describe_cost(comparison, side)},
          {"runs", describe_side(side)},
          {"commit", side.metadata.commit},
          {"source", elide(printable(command.empty() ? side.runs.front() : command), 120)},
          {"more", command.empty() && side.runs.size() > 1}};
}

Json change_cards(const Comparison& comparison) {
  Json cards;
  const auto add = [&](std::string_view title, std::string_view values, const Change& change,
                       const char* of) {
    cards.push_back({{"title", title},
                     {"values", values},
                     {"change", format_signed(change.percent.value) + format_margin(change.percent) + of},
                     {"evidence", describe_evidence(change)}});
  };
  for (const TotalRow& row : total_rows(comparison)) add(row.label, row.values, row.change, "");
  for (const NamedChange& space : comparison.spaces)
    add("In " + space.name + " code", format_before_after(comparison, space.self), space.self,
        " of the total");
  return cards;
}

// Before, after and the difference, for each change.
Json change_cells(const Comparison& comparison, std::initializer_list<Change> changes) {
  Json cells;
  for (const Change& change : changes) {
    for (const double percent : {percent_before(change), percent_after(change)})
      cells.push_back(
          {{"value", fmt::format("{:.6g}", percent)}, {"text", format_part(comparison, percent)}});
    const char* direction = change.percent.value > 0 ? "more" : "less";
    cells.push_back({{"value", fmt::format("{:.6g}", change.percent.value)},
                     {"text", format_signed(change.percent.value)},
                     {"tone", change.stands_out() ? direction : "muted"},
                     {"tooltip", fmt::format("95% interval: {}; p = {:.2g}", format_interval(change.percent),
                                             change.p_value)}});
  }
  return cells;
}

Json cause_row(const Comparison& comparison, const Cause& cause) {
  const Change& change = comparison.change_of(cause);
  Json row{{"name", comparison.functions[cause.function].name},
           {"tags", tags_of(comparison, cause)},
           {"source", format_source(cause.source)},
           {"cells", change_cells(comparison, {change})},
           {"interval", format_interval(change.percent)},
           {"percent", format_signed(cause.percent)}};
  for (const ShownPath& shown : shown_paths(cause)) {
    Json stack = Json::array();  // as the graphs spell it
    for (const std::string& name : shown.path->stack) stack.push_back(printable(name));
    row["paths"].push_back(
        {{"stack", stack.dump()}, {"percent", format_signed(shown.percent)}, {"text", shown.text}});
  }
  return row;
}

Json change_table(const Comparison& comparison, std::string_view id, std::string_view noun,
                  const std::vector<NamedChange>& rows) {
  Json table{{"id", id}, {"noun", noun}, {"of_functions", &rows == &comparison.functions}};
  for (const NamedChange& row : std::span(rows).first(std::min(rows.size(), kRowsInPage))) {
    table["rows"].push_back({{"name", row.name},
                             {"tags", tags_of(row)},
                             {"cells", change_cells(comparison, {row.self, row.total})}});
  }
  if (rows.size() > kRowsInPage)
    table["left_out"] = with_commas(static_cast<std::int64_t>(rows.size() - kRowsInPage));
  return table;
}

std::string inline_graph(const Comparison& comparison, DiffView view, std::string id, std::string title) {
  StringSink svg;
  write_diff_graph(comparison, view,
                   {.title = std::move(title), .inline_id = std::move(id), .link_group = "comparison"}, svg);
  return std::move(svg.text);
}

}  // namespace

void write_diff_html(const Comparison& comparison, Sink& sink) {
  Json page{
      {"page_title", fmt::format("{} · Flamewright", verdict_title(comparison))},
      {"page_style", kDiffStyle},
      {"verdict_class", verdict_class(comparison.verdict)},
      {"verdict", verdict_line(comparison, html_code, escape_markup)},
      {"details", verdict_details(comparison, html_code)},
      {"method", method_sentence(comparison)},
      {"changes", change_cards(comparison)},
      {"sides",
       {side_card(comparison, "Base", comparison.base), side_card(comparison, "Head", comparison.head)}},
      {"has_warnings", !comparison.warnings.empty()},
      {"warnings", comparison.warnings},
      {"has_waits", !comparison.waits.empty()},
      {"graph_key", kDiffGraphKey},
      {"diff_graph", inline_graph(comparison, DiffView::both, "diff", "What changed")},
      {"before_graph", inline_graph(comparison, DiffView::before, "before", "Before")},
      {"after_graph", inline_graph(comparison, DiffView::after, "after", "After")}};
  for (const Wait& wait : comparison.waits) {
    page["waits"].push_back({{"place", locate_wait(wait, html_code)},
                             {"path", describe_path(wait.path)},
                             {"durations", format_durations(wait.base_nanos, wait.head_nanos)}});
  }
  for (const CauseSection& section : cause_sections(comparison)) {
    Json table{
        {"title", section.title}, {"role", name_of(section.role)}, {"explains", section.role == Role::cause}};
    for (const Cause& cause : section.causes) table["causes"].push_back(cause_row(comparison, cause));
    page["sections"].push_back(std::move(table));
  }
  page["tables"].push_back(change_table(comparison, "functions", "Function", comparison.functions));
  if (!comparison.modules.empty())
    page["tables"].push_back(change_table(comparison, "modules", "Module", comparison.modules));
  write_html_page(kDiffTemplate, page, sink);
}

}  // namespace flamewright
