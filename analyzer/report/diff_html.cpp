#include <absl/strings/str_replace.h>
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

std::string html_code(std::string_view name) { return "<code>" + escape_markup(name) + "</code>"; }

std::string_view verdict_class(Verdict verdict) {
  if (verdict == Verdict::unchanged) return "";
  if (verdict == Verdict::improvement) return "good";
  return verdict == Verdict::regression ? "bad" : "unsure";
}

std::string side_card(const Comparison& comparison, std::string_view title, const SideSummary& side) {
  std::string card = fmt::format("<div class=\"card\">{}<strong>{}</strong>{}", title,
                                 escape_markup(describe_cost(comparison, side)), describe_side(side));
  if (!side.metadata.commit.empty()) card += " at " + html_code(side.metadata.commit);
  const std::string& source = side.metadata.command.empty() ? side.runs.front() : side.metadata.command;
  const bool more = side.metadata.command.empty() && side.runs.size() > 1;
  return card + "<br>" + html_code(elide(printable(source), 120)) + (more ? " and others" : "") + "</div>\n";
}

std::string change_card(std::string_view title, std::string_view values, const Change& change,
                        std::string_view of = {}) {
  return fmt::format("<div class=\"card\">{}<strong>{}</strong>{}{}{}, {}</div>\n", escape_markup(title),
                     escape_markup(values), format_signed(change.percent.value),
                     format_margin(change.percent), of, describe_evidence(change));
}

std::string html_summary(const Comparison& comparison) {
  std::string text = fmt::format(
      "<header class=\"verdict {}\"><h1>{}</h1>\n", verdict_class(comparison.verdict),
      verdict_line(comparison, html_code, [](std::string_view part) { return escape_markup(part); }));
  for (const std::string& sentence : verdict_details(comparison, html_code))
    text += "<p>" + sentence + "</p>\n";
  text += fmt::format("<p class=\"muted\">{}</p></header>\n<div class=\"cards\">\n",
                      escape_markup(method_sentence(comparison)));
  for (const TotalRow& row : total_rows(comparison)) text += change_card(row.label, row.values, row.change);
  for (const NamedChange& space : comparison.spaces)
    text += change_card("In " + space.name + " code", format_before_after(comparison, space.self), space.self,
                        " of the total");
  text += "</div>\n<div class=\"cards\">\n" + side_card(comparison, "Base", comparison.base) +
          side_card(comparison, "Head", comparison.head);
  text += "</div>\n";
  if (comparison.warnings.empty()) return text;
  text += "<ul class=\"warnings\">\n";
  for (const std::string& warning : comparison.warnings) text += "<li>" + escape_markup(warning) + "</li>\n";
  return text + "</ul>\n";
}

std::string html_name(const NamedChange& row, const std::vector<std::string_view>& tags, bool in_graph) {
  std::string text = fmt::format(
      in_graph ? fmt::runtime(R"(<span class="name" data-graph="diff" data-find="{0}">{0}</span>)")
               : fmt::runtime(R"(<span class="name">{0}</span>)"),
      escape_markup(row.name));
  for (const std::string_view tag : tags) text += fmt::format(R"(<span class="tag">{}</span>)", tag);
  return text;
}

std::string change_cells(const Comparison& comparison, const Change& change) {
  const auto part = [&](double percent) {
    return fmt::format(R"(<td class="number" data-value="{:.6g}">{}</td>)", percent,
                       format_part(comparison, percent));
  };
  const std::string_view direction = change.percent.value > 0 ? "more" : "less";
  return part(percent_before(change)) + part(percent_after(change)) +
         fmt::format(
             R"(<td class="number {}" data-value="{:.6g}" title="95% interval: {}; p = {:.2g}">{}</td>)",
             change.stands_out() ? direction : "muted", change.percent.value, format_interval(change.percent),
             change.p_value, format_signed(change.percent.value));
}

// The path's stack, as the graphs spell it, in a JSON list.
std::string zoom_target(const CallPath& path) {
  std::vector<std::string> quoted;
  quoted.reserve(path.stack.size());
  for (const std::string& name : path.stack)
    quoted.push_back('"' + absl::StrReplaceAll(printable(name), {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"');
  return escape_markup(fmt::format("[{}]", fmt::join(quoted, ",")));
}

std::string html_causes(const Comparison& comparison, const CauseSection& section) {
  const bool explains = section.role == Role::cause;
  std::string text = fmt::format(
      "<h2>{}</h2>\n<div class=\"panel\"><table id=\"{}s\"><thead><tr><th>Function and call path</th>"
      "<th class=\"number\">Before</th><th class=\"number\">After</th><th class=\"number\">% of total</th>"
      "<th class=\"number\">95% interval</th>{}</tr></thead><tbody>\n",
      section.title, name_of(section.role), explains ? "<th class=\"number\">Explains</th>" : "");
  for (const Cause& cause : section.causes) {
    text += "<tr><td>" + html_name(comparison.functions[cause.function], tags_of(comparison, cause), true);
    if (!cause.source.file.empty())
      text += " <span class=\"muted\">" + escape_markup(format_source(cause.source)) + "</span>";
    for (const ShownPath& shown : shown_paths(cause)) {
      text += fmt::format(R"(<span class="name path" data-graph="diff" data-zoom="{}">{} {}</span>)",
                          zoom_target(*shown.path), format_signed(shown.percent), escape_markup(shown.text));
    }
    const Change& change = comparison.change_of(cause);
    text += fmt::format("</td>{}<td class=\"number\">{}</td>", change_cells(comparison, change),
                        format_interval(change.percent));
    if (explains) text += fmt::format("<td class=\"number\">{}</td>", format_signed(cause.percent));
    text += "</tr>\n";
  }
  return text + "</tbody></table></div>\n";
}

std::string html_waits(const Comparison& comparison) {
  std::string text =
      "<h2>Longer waits</h2>\n<div class=\"panel\"><table id=\"waits\"><thead><tr><th>Blocked in</th>"
      "<th class=\"number\">Before → after, in one run</th></tr></thead><tbody>\n";
  for (const Wait& wait : comparison.waits) {
    text += fmt::format("<tr><td>{}<span class=\"path\">{}</span></td><td class=\"number\">{}</td></tr>\n",
                        locate_wait(wait, html_code), escape_markup(describe_path(wait.path)),
                        format_durations(wait.base_nanos, wait.head_nanos));
  }
  return text + "</tbody></table></div>\n";
}

std::string html_table(const Comparison& comparison, std::string_view id, std::string_view noun,
                       const std::vector<NamedChange>& rows, bool in_graph) {
  std::string text = fmt::format(
      R"(<div class="panel scrolling"><table id="{}" class="sortable"><thead><tr><th>{}</th>)", id, noun);
  for (const char* heading :
       {"Self, before", "After", "% of total", "With callees, before", "After", "% of total"})
    text += fmt::format(R"(<th class="number">{}</th>)", heading);
  text += "</tr></thead><tbody>\n";
  for (const NamedChange& row : std::span(rows).first(std::min(rows.size(), kRowsInPage))) {
    text += fmt::format("<tr><td>{}</td>{}{}</tr>\n", html_name(row, tags_of(row), in_graph),
                        change_cells(comparison, row.self), change_cells(comparison, row.total));
  }
  text += "</tbody></table></div>\n";
  if (rows.size() > kRowsInPage) {
    text += fmt::format("<p class=\"muted\">The JSON report has {} more, with smaller changes.</p>\n",
                        with_commas(static_cast<std::int64_t>(rows.size() - kRowsInPage)));
  }
  return text;
}

void write_html_graphs(const Comparison& comparison, Sink& sink) {
  const auto panel = [&](DiffView view, std::string id, std::string title) {
    sink.write("<div class=\"panel\">\n");
    write_diff_graph(comparison, view,
                     {.title = std::move(title), .inline_id = std::move(id), .link_group = "comparison"},
                     sink);
    sink.write("</div>\n");
  };
  sink.write(
      fmt::format("<h2>Flame graphs</h2>\n<p class=\"muted\">{} All three zoom and search together.</p>\n",
                  kDiffGraphKey));
  panel(DiffView::both, "diff", "What changed");
  sink.write("<div class=\"pair\">\n");
  panel(DiffView::before, "before", "Before");
  panel(DiffView::after, "after", "After");
  sink.write("</div>\n");
}

}  // namespace

void write_diff_html(const Comparison& comparison, Sink& sink) {
  sink.write(html_opening(fmt::format("{} · Flamewright", verdict_title(comparison)), kDiffStyle));
  sink.write(html_summary(comparison));
  if (!comparison.waits.empty()) sink.write(html_waits(comparison));
  for (const CauseSection& section : cause_sections(comparison)) sink.write(html_causes(comparison, section));
  write_html_graphs(comparison, sink);
  sink.write(
      "<h2>Functions</h2>\n<input data-filters=\"functions\" type=\"search\" placeholder=\"Filter\" "
      "aria-label=\"Filter the functions\">\n");
  sink.write(html_table(comparison, "functions", "Function", comparison.functions, true));
  if (!comparison.modules.empty())
    sink.write("<h2>Modules</h2>\n" + html_table(comparison, "modules", "Module", comparison.modules, false));
  sink.write(html_closing());
}

}  // namespace flamewright
