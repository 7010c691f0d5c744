#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/diff/diff_tree.hpp"
#include "analyzer/render/svg.hpp"

// The reports of a comparison. Each format is defined in the file of its name.
namespace flamewright {

struct DiffReportOptions {
  std::size_t rows = 10;                                   // of each table in the terminal; 0 lists all
  std::size_t width = 0;                                   // of the terminal
  std::vector<std::pair<std::string, std::string>> links;  // labels and addresses of pictures, for Markdown
};

std::string diff_text(const Comparison& comparison, const DiffReportOptions& options = {});

// Only the verdict, the gate and the warnings.
std::string diff_verdict_text(const Comparison& comparison);

// As docs/diff.schema.json describes it.
Json diff_document(const Comparison& comparison);
std::string diff_json(const Comparison& comparison);

// Parts of those reports, for that of a suite: the longer waits, and at most `rows` of the causes.
std::string causes_text(const Comparison& comparison, std::size_t rows, std::size_t width);
std::string causes_markdown(const Comparison& comparison, std::size_t rows);

// For a pull request. It always fits a GitHub comment.
std::string diff_markdown(const Comparison& comparison, const DiffReportOptions& options = {});

// A picture that stands alone, with the verdict as its title.
void write_diff_svg(const Comparison& comparison, Sink& sink);

// One of the comparison's graphs, with its legend added to `options`.
void write_diff_graph(const Comparison& comparison, DiffView view, SvgOptions options, Sink& sink);

void write_diff_html(const Comparison& comparison, Sink& sink);

enum class DiffFormat : std::uint8_t { text, json, markdown, svg, html };

// By the name's ending, in either case. Empty for any other.
std::optional<DiffFormat> diff_format_for(const std::string& path);
// The Error for such a name.
Error unknown_report_name(const std::string& path);
void write_diff_report(const Comparison& comparison, DiffFormat format, const DiffReportOptions& options,
                       Sink& sink);

}  // namespace flamewright
