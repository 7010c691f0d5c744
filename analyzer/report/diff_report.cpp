#include "analyzer/report/diff_report.hpp"

#include <absl/strings/match.h>

#include <array>

namespace flamewright {

std::optional<DiffFormat> diff_format_for(const std::string& path) {
  constexpr std::array kEndings{".txt", ".json", ".md", ".svg", ".html"};  // by DiffFormat
  for (std::size_t format = 0; format < kEndings.size(); ++format) {
    if (absl::EndsWithIgnoreCase(path, kEndings[format])) return static_cast<DiffFormat>(format);
  }
  return std::nullopt;
}

Error unknown_report_name(const std::string& path) {
  return {path, "its name does not say which report to write", "End it in .md, .svg, .html, .json or .txt."};
}

void write_diff_report(const Comparison& comparison, DiffFormat format, const DiffReportOptions& options,
                       Sink& sink) {
  switch (format) {
    case DiffFormat::text:
      return sink.write(diff_text(comparison, options));
    case DiffFormat::json:
      return sink.write(diff_json(comparison));
    case DiffFormat::markdown:
      return sink.write(diff_markdown(comparison, options));
    case DiffFormat::svg:
      return write_diff_svg(comparison, sink);
    case DiffFormat::html:
      return write_diff_html(comparison, sink);
  }
}

}  // namespace flamewright
