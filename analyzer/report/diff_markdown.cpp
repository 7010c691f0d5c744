#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/markdown.hpp"

namespace flamewright {
namespace {

// GitHub takes 65,536 characters. Bytes are never fewer, and whoever posts it may add a line.
constexpr std::size_t kCommentBytes = 64'000;
constexpr std::size_t kCausesInSight = 5;
constexpr std::size_t kFoldedRows = 24;
constexpr std::size_t kNameCharacters = 120;
constexpr std::size_t kSentenceCharacters = 400;

std::string markdown_sentence(std::string_view sentence) {
  return markdown_text(elide(printable(sentence), kSentenceCharacters));
}

std::string markdown_name(std::string_view name, const std::vector<std::string_view>& tags) {
  const std::string code = markdown_code(elide(printable(name), kNameCharacters));
  return tags.empty() ? code : fmt::format("{} ({})", code, fmt::join(tags, ", "));
}

std::string markdown_change(const Change& change) {
  const std::string points = format_points(change.points.value);
  return change.stands_out() ? fmt::format("**{}**", points) : points;
}

std::string markdown_causes(const Comparison& comparison, std::span<const Cause> causes) {
  std::string text = markdown_header({"Function and call path", "Points", "95% interval", "Share"}, "lrrr");
  for (const Cause& cause : causes) {
    const Change& change = comparison.change_of(cause);
    std::string where = markdown_name(comparison.functions[cause.function].name, tags_of(comparison, cause));
    for (const ShownPath& path : shown_paths(cause))
      where += fmt::format("<br><sub>{}</sub>", markdown_code(path.text));
    const std::string remark = cause_remark(comparison, cause);
    text += markdown_row(
        {where,
         markdown_change(change) + (remark.empty() ? "" : "<br><sub>" + markdown_sentence(remark) + "</sub>"),
         format_interval(change.points), format_shares(change)});
  }
  return text;
}

std::string markdown_section(const DiffSection& section) {
  std::string text =
      markdown_header({std::string(section.noun), "Self", "Points", "Total", "Points"}, "lrrrr");
  for (const NamedChange* row : section.rows) {
    text +=
        markdown_row({markdown_name(row->name, tags_of(*row)), format_shares(row->self),
                      markdown_change(row->self), format_shares(row->total), markdown_change(row->total)});
  }
  if (section.left_out > 0)
    text += fmt::format("\nAnd {} more.\n", with_commas(static_cast<std::int64_t>(section.left_out)));
  return text;
}

std::string folded(std::string_view summary, const std::string& body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n\n", summary, body);
}

std::string markdown_with(const Comparison& comparison, const DiffReportOptions& options, std::size_t rows) {
  std::string text =
      fmt::format("**{}:** {}\n\n", verdict_title(comparison), verdict_sentence(comparison, markdown_code));
  for (const std::string& sentence : {gate_sentence(comparison), whole_sentence(comparison)}) {
    if (!sentence.empty()) text += markdown_sentence(sentence) + "\n\n";
  }
  const std::span<const Cause> causes(comparison.causes);
  const std::size_t in_sight = std::min({causes.size(), kCausesInSight, rows});
  if (in_sight > 0) text += markdown_causes(comparison, causes.first(in_sight)) + "\n";
  for (const std::string& warning : comparison.warnings) text += "> " + markdown_sentence(warning) + "\n\n";

  std::vector<std::string> links;
  links.reserve(options.links.size());
  for (const auto& [label, url] : options.links) links.push_back(markdown_link(label, url));
  if (!links.empty()) text += fmt::format("{}\n\n", fmt::join(links, " · "));

  if (const std::size_t more = std::min(causes.size() - in_sight, rows); more > 0)
    text += folded("More causes", markdown_causes(comparison, causes.subspan(in_sight, more)));
  for (const DiffSection& section : diff_sections(comparison, rows))
    text += folded(section.title, markdown_section(section));
  return text + fmt::format("<sub>Base: {}. Head: {}. {} Bold changes are {}.</sub>\n",
                            describe_side(comparison.base), describe_side(comparison.head),
                            markdown_sentence(method_sentence(comparison)),
                            comparison.single_runs() ? "large, but unconfirmed" : "significant");
}

}  // namespace

std::string diff_markdown(const Comparison& comparison, const DiffReportOptions& options) {
  for (std::size_t rows = kFoldedRows;; rows /= 2) {
    std::string text = markdown_with(comparison, options, rows);
    if (text.size() <= kCommentBytes || rows == 0) return text;
  }
}

}  // namespace flamewright
