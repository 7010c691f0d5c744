#include "analyzer/report/suite_report.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/diff_words.hpp"
#include "analyzer/report/html_page.hpp"
#include "analyzer/report/markdown.hpp"
#include "analyzer/report/suite_words.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright {
namespace {

constexpr int kSuiteJsonVersion = 1;
constexpr std::size_t kCausesEach = 3;
constexpr std::size_t kMostGraphs = 20;
constexpr std::string_view kSuiteTemplate =
#include "suite.mustache.inc"
    ;

bool has_section(const BenchmarkResult& benchmark) {
  return benchmark.changed() || !benchmark.failure.empty() || !benchmark.accepted.empty();
}

Strings lines_of(const std::string& text) { return absl::StrSplit(text, '\n', absl::SkipWhitespace()); }

std::string suite_text(const SuiteResult& result, const DiffReportOptions& options) {
  using enum TextTable::Align;
  TextTable table(
      {{"Change ", right}, {"95% interval", right}, {"Before → after", right}, {"Result"}, {"Benchmark"}});
  for (const BenchmarkResult& benchmark : result.benchmarks) {
    const SuiteRow row = row_of(benchmark);
    table.add_row(
        {row.change + (row.significant ? "*" : " "), row.interval, row.values, row.result, benchmark.name});
  }
  std::string text = suite_verdict_text(result) + '\n' + table.render(options.width);
  for (const BenchmarkResult& benchmark : result.benchmarks | std::views::filter(has_section)) {
    text += '\n' +
            printable(benchmark.comparison ? verdict_line(*benchmark.comparison)
                                           : benchmark.name + ' ' + row_of(benchmark).result + ':') +
            '\n';
    for (const std::string& line : lines_of(benchmark.failure)) text += "  " + printable(line) + '\n';
    if (!benchmark.accepted.empty()) text += "Accepted: " + printable(benchmark.accepted) + '\n';
    if (benchmark.changed())
      text += causes_text(*benchmark.comparison, options.rows == 0 ? SIZE_MAX : options.rows, options.width);
  }
  text += '\n' + suite_method(result) + " * marks a significant change.\n";
  for (const std::string& note : suite_notes(result)) text += "Note: " + printable(note) + '\n';
  return text;
}

std::string markdown_table(std::span<const BenchmarkResult* const> benchmarks, std::size_t most) {
  constexpr std::size_t kCharacters = 120;
  std::string text =
      markdown_header({"Benchmark", "Change", "Result", "Before → after", "95% interval"}, "lrlrr");
  for (const BenchmarkResult* benchmark : benchmarks.first(std::min(most, benchmarks.size()))) {
    const SuiteRow row = row_of(*benchmark);
    text += markdown_row({markdown_code(elide(printable(benchmark->name), kCharacters)),
                          row.significant ? "**" + row.change + "**" : row.change, row.result, row.values,
                          row.interval});
  }
  return benchmarks.size() > most ? fmt::format("{}\nAnd {} more.\n", text, benchmarks.size() - most) : text;
}

std::string markdown_details(const BenchmarkResult& benchmark) {
  constexpr std::size_t kCharacters = 200;
  std::string text = benchmark.comparison
                         ? verdict_line(*benchmark.comparison, markdown_code, markdown_sentence)
                         : markdown_code(elide(printable(benchmark.name), kCharacters)) + ' ' +
                               row_of(benchmark).result + ':';
  for (const std::string& line : lines_of(benchmark.failure))
    text += "<br>" + markdown_code(elide(printable(line), kCharacters));
  if (!benchmark.accepted.empty()) text += "\n\n**Accepted:** " + markdown_sentence(benchmark.accepted);
  return text + "\n\n" + (benchmark.changed() ? causes_markdown(*benchmark.comparison, kCausesEach) : "");
}

std::string suite_markdown(const SuiteResult& result, const DiffReportOptions& options, std::size_t most) {
  std::string text =
      fmt::format("**{}:** {}\n\n", verdict_title(result.verdict()), suite_headline(result, markdown_code));
  for (const std::string& sentence : suite_details(result, markdown_code, markdown_sentence))
    text += sentence + "\n\n";
  std::vector<const BenchmarkResult*> notable, quiet;
  for (const BenchmarkResult& benchmark : result.benchmarks)
    (has_section(benchmark) || !benchmark.comparison ? notable : quiet).push_back(&benchmark);
  if (!notable.empty()) text += markdown_table(notable, most) + '\n';
  for (const BenchmarkResult* benchmark : notable | std::views::take(most / 16)) {
    if (has_section(*benchmark)) text += markdown_details(*benchmark);
  }
  if (!quiet.empty())
    text += markdown_folded(counted(std::ssize(quiet), "benchmark") + " with no clear change",
                            markdown_table(quiet, most));
  const Strings notes = suite_notes(result);
  for (const std::string& note : notes | std::views::take(most / 16))
    text += "> " + markdown_sentence(note) + "\n\n";
  for (const auto& [label, url] : options.links) text += markdown_link(label, url) + "\n\n";
  return text + fmt::format("<sub>{} Bold changes are significant.</sub>\n", suite_method(result));
}

std::string fitting_markdown(const SuiteResult& result, const DiffReportOptions& options) {
  for (std::size_t most = 256;; most /= 2) {
    std::string text = suite_markdown(result, options, most);
    if (text.size() <= kCommentBytes || most == 0) return text;
  }
}

Json commit_ids(const std::vector<Commit>& commits) {
  Json ids = Json::array();
  for (const Commit& commit : commits) ids.push_back(commit.id);
  return ids;
}

Json suite_json(const SuiteResult& result) {
  Json report{{"version", kSuiteJsonVersion},
              {"verdict", name_of(result.verdict())},
              {"summary", suite_headline(result, unquoted)},
              {"gate", result.gated ? Json{{"outcome", name_of(result.outcome())},
                                           {"failed", result.outcome() == Outcome::failed}}
                                    : Json()},
              {"base_commit", result.base.id},
              {"head_commit", result.head.id},
              {"modified", result.modified},
              {"first_bad_commit", nullptr}};
  if (const std::optional<Bisection>& bisection = result.bisection) {
    if (bisection->suspects.size() == 1) report["first_bad_commit"] = bisection->suspects[0].id;
    report["bisection"] = {
        {"benchmark", valid_utf8(bisection->benchmark)},
        {"suspects", commit_ids(bisection->suspects)},
        {"skipped", commit_ids(bisection->skipped)},
        {"confirmed", bisection->confirmation && bisection->confirmation->verdict == Verdict::regression}};
  }
  report["benchmarks"] = Json::array();
  for (const BenchmarkResult& benchmark : result.benchmarks) {
    const auto or_null = [](const std::string& text) {
      return text.empty() ? Json() : Json(valid_utf8(text));
    };
    Json& entry = report["benchmarks"].emplace_back(Json{{"name", valid_utf8(benchmark.name)},
                                                         {"status", name_of(benchmark.status)},
                                                         {"accepted", or_null(benchmark.accepted)},
                                                         {"failure", or_null(benchmark.failure)},
                                                         {"directory", or_null(benchmark.directory)}});
    entry.update(benchmark.comparison ? diff_document(*benchmark.comparison)
                                      : Json{{"verdict", name_of(Verdict::inconclusive)},
                                             {"gate", nullptr},
                                             {"whole", nullptr},
                                             {"causes", Json::array()}});
  }
  return report;
}

Json html_section(const BenchmarkResult& benchmark, const std::string& anchor, bool with_graph) {
  Json section{{"name", benchmark.name},
               {"anchor", anchor},
               {"accepted", benchmark.accepted},
               {"failure", !benchmark.failure.empty()},
               {"lines", lines_of(benchmark.failure)}};
  if (!benchmark.comparison) return section;
  const Comparison& comparison = *benchmark.comparison;
  section["verdict"] = verdict_line(comparison, html_code, escape_markup);
  for (const Cause& cause : std::ranges::equal_range(comparison.causes, Role::cause, {}, &Cause::role)) {
    const SourceLine& source =
        cause.source.url.empty() && !cause.paths.empty() && !cause.paths[0].own_line.url.empty()
            ? cause.paths[0].own_line
            : cause.source;
    Json& row = section["causes"].emplace_back(
        Json{{"function", comparison.functions[cause.function].name},
             {"source", format_source(source)},
             {"url", source.url},
             {"percent", format_signed(cause.percent)},
             {"values", format_before_after(comparison, comparison.change_of(cause))}});
    for (const ShownPath& path : shown_paths(cause))
      row["paths"].push_back(format_signed(path.percent) + ' ' + path.text);
  }
  section["has_causes"] = section.contains("causes");
  StringSink graph;
  if (with_graph)
    write_diff_graph(comparison, DiffView::both, {.title = "What changed", .inline_id = anchor + "-graph"},
                     graph);
  section["graph"] = std::move(graph.text);
  return section;
}

void write_suite_html(const SuiteResult& result, Sink& sink) {
  const Strings notes = suite_notes(result);
  Json page{{"page_title", fmt::format("{} · Flamewright", verdict_title(result.verdict()))},
            {"verdict_class", verdict_class(result.verdict())},
            {"headline", suite_headline(result, html_code)},
            {"details", suite_details(result, html_code, escape_markup)},
            {"method", suite_method(result)},
            {"has_notes", !notes.empty()},
            {"notes", notes},
            {"graph_key", kDiffGraphKey},
            {"sections", Json::array()}};
  for (const BenchmarkResult& benchmark : result.benchmarks) {
    const SuiteRow row = row_of(benchmark);
    const std::size_t number = page["sections"].size() + 1;
    const std::string anchor = has_section(benchmark) ? fmt::format("benchmark{}", number) : "";
    const char* direction = row.change.starts_with('+') ? "more" : "less";
    page["rows"].push_back({{"name", benchmark.name},
                            {"anchor", anchor},
                            {"change", row.change},
                            {"tone", row.significant ? direction : "muted"},
                            {"result", row.result},
                            {"values", row.values},
                            {"interval", row.interval}});
    if (!anchor.empty()) page["sections"].push_back(html_section(benchmark, anchor, number <= kMostGraphs));
  }
  write_html_page(kSuiteTemplate, page, sink);
}

void write_worst_graph(const SuiteResult& result, Sink& sink) {
  const auto worst =
      std::ranges::find(result.benchmarks, BenchmarkStatus::measured, &BenchmarkResult::status);
  if (worst != result.benchmarks.end()) return write_diff_svg(*worst->comparison, sink);
  sink.write(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="400" height="40"><text x="10" y="25">No benchmark could be compared.</text></svg>)");
}

}  // namespace

std::string suite_verdict_text(const SuiteResult& result) {
  std::string text = printable(suite_headline(result, unquoted)) + '\n';
  for (const std::string& sentence : suite_details(result, unquoted, unquoted))
    text += printable(sentence) + '\n';
  return text;
}

void write_suite_report(const SuiteResult& result, DiffFormat format, const DiffReportOptions& options,
                        Sink& sink) {
  switch (format) {
    case DiffFormat::text:
      return sink.write(suite_text(result, options));
    case DiffFormat::json:
      return sink.write(to_text(suite_json(result)));
    case DiffFormat::markdown:
      return sink.write(fitting_markdown(result, options));
    case DiffFormat::svg:
      return write_worst_graph(result, sink);
    case DiffFormat::html:
      return write_suite_html(result, sink);
  }
}

}  // namespace flamewright
