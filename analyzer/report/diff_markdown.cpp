#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/markdown.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kCausesInSight = 5;
constexpr std::size_t kFoldedRows = 24;
constexpr std::size_t kNameCharacters = 120;

std::string markdown_name(std::string_view name, const std::vector<std::string_view>& tags) {
  const std::string code = markdown_code(elide(printable(name), kNameCharacters));
  return tags.empty() ? code : fmt::format("{} ({})", code, fmt::join(tags, ", "));
}

std::string markdown_source(const SourceLine& source) {
  return source.url.empty() ? markdown_code(format_source(source))
                            : markdown_link(format_source(source), source.url);
}

// The line of the program's own code on a path, where that can be opened.
std::string markdown_own_line(const CallPath& path, const SourceLine& shown = {}) {
  return path.own_line.url.empty() || path.own_line.url == shown.url ? ""
                                                                     : ", " + markdown_source(path.own_line);
}

std::string markdown_change(const Change& change) {
  const std::string percent = format_signed(change.percent.value);
  return change.stands_out() ? fmt::format("**{}**", percent) : percent;
}

std::string markdown_totals(const Comparison& comparison) {
  const std::vector<TotalRow> rows = total_rows(comparison);
  std::string text = markdown_header({"Total", "Before → after", "Change", "95% interval"}, "lrrr");
  for (const TotalRow& row : rows) {
    text += markdown_row({markdown_sentence(row.label), markdown_sentence(row.values),
                          markdown_change(row.change), format_interval(row.change.percent)});
  }
  return rows.empty() ? "" : text + "\n";
}

std::string markdown_waits(const Comparison& comparison) {
  std::string text = markdown_header({"Longer wait", "Before → after, in one run"}, "lr");
  for (const Wait& wait : comparison.waits) {
    text += markdown_row({fmt::format("{}<br><sub>{}</sub>", locate_wait(wait, markdown_code),
                                      markdown_code(describe_path(wait.path)) + markdown_own_line(wait.path)),
                          format_durations(wait.base_nanos, wait.head_nanos)});
  }
  return comparison.waits.empty() ? "" : text + "\n";
}

std::string markdown_causes(const Comparison& comparison, std::span<const Cause> causes) {
  const bool explains = causes.front().role == Role::cause;
  std::vector<std::string> headings{explains ? "Cause and call path" : "Function and call path",
                                    "Before → after", "% of total", "95% interval"};
  if (explains) headings.emplace_back("Explains");
  std::string text = markdown_header(headings, explains ? "lrrrr" : "lrrr");
  for (const Cause& cause : causes) {
    const Change& change = comparison.change_of(cause);
    std::string where = markdown_name(comparison.functions[cause.function].name, tags_of(comparison, cause));
    if (!cause.source.file.empty()) where += ", " + markdown_source(cause.source);
    for (const ShownPath& path : shown_paths(cause))
      where += fmt::format("<br><sub>{} {}</sub>", format_signed(path.percent),
                           markdown_code(path.text) + markdown_own_line(*path.path, cause.source));
    std::vector<std::string> cells{where, format_before_after(comparison, change), markdown_change(change),
                                   format_interval(change.percent)};
    if (explains) cells.push_back(format_signed(cause.percent));
    text += markdown_row(cells);
  }
  return text;
}

std::string markdown_section(const Comparison& comparison, const DiffSection& section) {
  std::string text = markdown_header(
      {std::string(section.noun), "Self", "% of total", "With callees", "% of total"}, "lrrrr");
  for (const NamedChange* row : section.rows) {
    text += markdown_row({markdown_name(row->name, tags_of(*row)), format_before_after(comparison, row->self),
                          markdown_change(row->self), format_before_after(comparison, row->total),
                          markdown_change(row->total)});
  }
  if (section.left_out > 0)
    text += fmt::format("\nAnd {} more.\n", with_commas(static_cast<std::int64_t>(section.left_out)));
  return text;
}

std::string markdown_with(const Comparison& comparison, const DiffReportOptions& options, std::size_t rows) {
  std::string text = fmt::format("**{}:** {}\n\n", verdict_title(comparison),
                                 verdict_line(comparison, markdown_code, markdown_sentence));
  for (const std::string& sentence : verdict_details(comparison, markdown_code)) text += sentence + "\n\n";
  text += markdown_totals(comparison) + markdown_waits(comparison);
  std::vector<CauseSection> sections = cause_sections(comparison);
  if (!sections.empty() && rows > 0 &&
      (sections[0].role == Role::cause || comparison.verdict == Verdict::mixed)) {
    const std::size_t in_sight = std::min({sections[0].causes.size(), kCausesInSight, rows});
    text += markdown_causes(comparison, sections[0].causes.first(in_sight)) + "\n";
    sections[0] = {"More of these", sections[0].role, sections[0].causes.subspan(in_sight)};
  }
  for (const std::string& warning : comparison.warnings) text += "> " + markdown_sentence(warning) + "\n\n";

  std::vector<std::string> links;
  links.reserve(options.links.size());
  for (const auto& [label, url] : options.links) links.push_back(markdown_link(label, url));
  if (!links.empty()) text += fmt::format("{}\n\n", fmt::join(links, " · "));

  for (const CauseSection& section : sections) {
    if (const std::size_t count = std::min(section.causes.size(), rows); count > 0)
      text += markdown_folded(section.title, markdown_causes(comparison, section.causes.first(count)));
  }
  for (const DiffSection& section : diff_sections(comparison, rows))
    text += markdown_folded(section.title, markdown_section(comparison, section));
  return text + fmt::format("<sub>Base: {}. Head: {}. {} Bold changes are {}.</sub>\n",
                            describe_side(comparison.base), describe_side(comparison.head),
                            markdown_sentence(method_sentence(comparison)),
                            comparison.single_runs() ? "large, but unconfirmed" : "significant");
}

}  // namespace

std::string causes_markdown(const Comparison& comparison, std::size_t rows) {
  const std::vector<CauseSection> sections = cause_sections(comparison);
  if (sections.empty()) return markdown_waits(comparison);
  return markdown_waits(comparison) +
         markdown_causes(comparison, sections[0].causes.first(std::min(rows, sections[0].causes.size()))) +
         "\n";
}

std::string diff_markdown(const Comparison& comparison, const DiffReportOptions& options) {
  for (std::size_t rows = kFoldedRows;; rows /= 2) {
    std::string text = markdown_with(comparison, options, rows);
    if (text.size() <= kCommentBytes || rows == 0) return text;
  }
}

}  // namespace flamewright
