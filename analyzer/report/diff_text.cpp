#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr auto kFigure = TextTable::Align::right;

std::string text_left_out(std::size_t rows) {
  return rows == 0 ? "" : fmt::format("and {} more\n", with_commas(static_cast<std::int64_t>(rows)));
}

std::string text_causes(const Comparison& comparison, std::size_t limit, std::size_t width) {
  TextTable table({{"Points", kFigure}, {"95% interval", kFigure}, {"Share", kFigure}, {""}, {"Function"}});
  const std::size_t shown = std::min(limit, comparison.causes.size());
  for (const Cause& cause : std::span(comparison.causes).first(shown)) {
    const Change& change = comparison.change_of(cause);
    const std::string remark = cause_remark(comparison, cause);
    table.add_row({format_change(change), comparison.single_runs() ? "" : format_interval(change.points),
                   format_shares(change), fmt::format("{}", fmt::join(tags_of(comparison, cause), ", ")),
                   comparison.functions[cause.function].name + (remark.empty() ? "" : "  (" + remark + ")")});
    for (const ShownPath& path : shown_paths(cause)) table.add_row({"", "", "", "", "  " + path.text});
  }
  return "\nCauses\n" + table.render(width) + text_left_out(comparison.causes.size() - shown);
}

std::string text_section(const DiffSection& section, std::size_t width) {
  TextTable table({{"Self", kFigure},
                   {"Points", kFigure},
                   {"Total", kFigure},
                   {"Points", kFigure},
                   {""},
                   {std::string(section.noun)}});
  for (const NamedChange* row : section.rows) {
    table.add_row({format_shares(row->self), format_change(row->self), format_shares(row->total),
                   format_change(row->total), fmt::format("{}", fmt::join(tags_of(*row), ", ")), row->name});
  }
  return fmt::format("\n{}\n{}{}", section.title, table.render(width), text_left_out(section.left_out));
}

std::string text_line(std::string_view sentence) {
  return sentence.empty() ? "" : printable(sentence) + "\n";
}

std::string text_verdict(const Comparison& comparison) {
  return text_line(verdict_line(comparison)) + text_line(gate_sentence(comparison)) +
         text_line(whole_sentence(comparison));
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

std::string diff_text(const Comparison& comparison, const DiffReportOptions& options) {
  std::string text = text_verdict(comparison);
  const std::size_t limit = options.rows == 0 ? SIZE_MAX : options.rows;
  if (!comparison.causes.empty()) text += text_causes(comparison, limit, options.width);
  const std::vector<DiffSection> sections = diff_sections(comparison, limit);
  for (const DiffSection& section : sections) text += text_section(section, options.width);

  text +=
      fmt::format("\nBase: {}. Head: {}.\n", describe_side(comparison.base), describe_side(comparison.head));
  if (!sections.empty()) text += text_line(marks_sentence(comparison));
  return text + text_line(method_sentence(comparison)) + text_warnings(comparison);
}

}  // namespace flamewright
