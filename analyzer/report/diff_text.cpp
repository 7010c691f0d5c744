#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr auto kFigure = TextTable::Align::right;

std::string text_left_out(std::size_t rows) {
  return rows == 0 ? "" : fmt::format("and {} more\n", with_commas(static_cast<std::int64_t>(rows)));
}

std::string text_totals(const Comparison& comparison) {
  const std::vector<TotalRow> rows = total_rows(comparison);
  TextTable table({{""}, {"Before → after", kFigure}, {"Change ", kFigure}, {"95% interval", kFigure}});
  for (const TotalRow& row : rows) {
    table.add_row({row.label, row.values, format_marked(row.change),
                   comparison.single_runs() ? "" : format_interval(row.change.percent)});
  }
  return rows.empty() ? "" : "\n" + table.render();
}

std::string text_causes(const Comparison& comparison, const CauseSection& section, std::size_t limit,
                        std::size_t width) {
  const bool explains = section.role == Role::cause;
  TextTable table({{"Explains", kFigure},
                   {"Before → after", kFigure},
                   {"% of total ", kFigure},
                   {"95% interval", kFigure},
                   {""},
                   {"Function"}});
  const std::size_t shown = std::min(limit, section.causes.size());
  for (const Cause& cause : section.causes.first(shown)) {
    const Change& change = comparison.change_of(cause);
    const std::string source = format_source(cause.source);
    table.add_row({explains ? format_signed(cause.percent) : "", format_before_after(comparison, change),
                   format_marked(change), comparison.single_runs() ? "" : format_interval(change.percent),
                   fmt::format("{}", fmt::join(tags_of(comparison, cause), ", ")),
                   comparison.functions[cause.function].name + (source.empty() ? "" : ", " + source)});
    for (const ShownPath& path : shown_paths(cause))
      table.add_row({"", "", "", "", "", fmt::format("  {} {}", format_signed(path.percent), path.text)});
  }
  return fmt::format("\n{}\n{}{}", section.title, table.render(width),
                     text_left_out(section.causes.size() - shown));
}

std::string text_waits(const Comparison& comparison, std::size_t width) {
  TextTable table({{"Before → after", kFigure}, {"Blocked in"}});
  for (const Wait& wait : comparison.waits) {
    table.add_row({format_durations(wait.base_nanos, wait.head_nanos), locate_wait(wait, unquoted)});
    table.add_row({"", "  " + describe_path(wait.path)});
  }
  return comparison.waits.empty() ? "" : "\nLonger waits, in one run\n" + table.render(width);
}

std::string text_section(const Comparison& comparison, const DiffSection& section, std::size_t width) {
  TextTable table({{"Self", kFigure},
                   {"% of total ", kFigure},
                   {"With callees", kFigure},
                   {"% of total ", kFigure},
                   {""},
                   {std::string(section.noun)}});
  for (const NamedChange* row : section.rows) {
    table.add_row({format_before_after(comparison, row->self), format_marked(row->self),
                   format_before_after(comparison, row->total), format_marked(row->total),
                   fmt::format("{}", fmt::join(tags_of(*row), ", ")), row->name});
  }
  return fmt::format("\n{}\n{}{}", section.title, table.render(width), text_left_out(section.left_out));
}

std::string text_line(std::string_view sentence) { return printable(sentence) + "\n"; }

std::string text_verdict(const Comparison& comparison) {
  std::string text = text_line(verdict_line(comparison));
  for (const std::string& sentence : verdict_details(comparison)) text += text_line(sentence);
  return text;
}

std::string text_warnings(const Comparison& comparison) {
  std::string text;
  for (const std::string& warning : comparison.warnings) text += text_line("Note: " + warning);
  return text;
}

}  // namespace

std::string diff_verdict_text(const Comparison& comparison) {
  return text_verdict(comparison) + text_warnings(comparison);
}

std::string causes_text(const Comparison& comparison, std::size_t rows, std::size_t width) {
  const std::vector<CauseSection> sections = cause_sections(comparison);
  return text_waits(comparison, width) +
         (sections.empty() ? "" : text_causes(comparison, sections[0], rows, width));
}

std::string diff_text(const Comparison& comparison, const DiffReportOptions& options) {
  std::string text =
      text_verdict(comparison) + text_totals(comparison) + text_waits(comparison, options.width);
  const std::size_t limit = options.rows == 0 ? SIZE_MAX : options.rows;
  for (const CauseSection& section : cause_sections(comparison))
    text += text_causes(comparison, section, limit, options.width);
  const std::vector<DiffSection> sections = diff_sections(comparison, limit);
  for (const DiffSection& section : sections) text += text_section(comparison, section, options.width);

  text +=
      fmt::format("\nBase: {}. Head: {}.\n", describe_side(comparison.base), describe_side(comparison.head));
  if (!sections.empty()) text += text_line(marks_sentence(comparison));
  return text + text_line(method_sentence(comparison)) + text_warnings(comparison);
}

}  // namespace flamewright
