#include "analyzer/base/text.hpp"
#include "analyzer/report/diff_figures.hpp"
#include "analyzer/report/suite_report.hpp"
#include "gui/models/json_report.hpp"

namespace flamewright::gui {
namespace {

struct BenchmarkRow {
  std::string name, change, result, cause;
  double significant_change = 0;
};

BenchmarkRow benchmark_row(const Json& benchmark) {
  BenchmarkRow row{benchmark.at("name"), {}, benchmark.at("status")};
  const Json& whole = benchmark.at("whole");
  if (whole.is_null()) return row;
  const Json& points = whole.at("points");
  row.change = format_signed(points.at("value"));
  if (points.at("low").is_number() && points.at("high").is_number())
    row.change += format_margin({points.at("value"), points.at("low"), points.at("high")});
  row.result = benchmark.at("verdict");
  if (row.result == "regression" || row.result == "improvement")
    row.significant_change = points.at("value").get<double>() / 100;
  if (!benchmark.at("accepted").is_null()) row.result += ", accepted";
  if (!benchmark.at("causes").empty()) row.cause = benchmark.at("causes").front().at("name");
  return row;
}

SharedTable benchmark_table(const Json& benchmarks) {
  const auto rows = std::make_shared<std::vector<BenchmarkRow>>();
  for (const Json& benchmark : benchmarks) rows->push_back(benchmark_row(benchmark));
  const auto field = [&](std::string BenchmarkRow::* member) {
    return [rows, member](std::size_t row) { return (*rows)[row].*member; };
  };
  return std::make_shared<Table>(Table{
      rows->size(),
      {{"Benchmark", {}, CellStyle::text, field(&BenchmarkRow::name)},
       {"Change", "With its 95% interval. Coloured when significant", CellStyle::change,
        field(&BenchmarkRow::change), [rows](std::size_t row) { return (*rows)[row].significant_change; }},
       {"Result", {}, CellStyle::text, field(&BenchmarkRow::result)},
       {"Main cause", {}, CellStyle::text, field(&BenchmarkRow::cause)}}});
}

std::string benchmark_text(const Json& benchmark) {
  std::string text;
  for (const char* key : {"summary", "failure", "accepted"}) {
    if (const Json line = benchmark.value(key, Json()); line.is_string())
      text += printable(line.get<std::string>()) + '\n';
  }
  for (const Json& cause : benchmark.at("causes"))
    text += "- " + printable(cause.at("name").get<std::string>()) + '\n';
  return text + (benchmark.at("whole").is_null()
                     ? "\nIt was not measured on both sides."
                     : "\nFor its graphs, open the directory that 'flamewright check --keep' leaves.");
}

}  // namespace

std::optional<Overview> suite_overview(const std::string& path, std::optional<std::size_t> row) {
  namespace fs = std::filesystem;
  std::error_code absent;
  const fs::path file = fs::is_directory(path, absent) ? fs::path(path) / kKeptSuiteReport : fs::path(path);
  return read_json_report(file, "base_commit", [&](const Json& report) {
    const Json& benchmarks = report.at("benchmarks");
    Overview overview{file, benchmark_table(benchmarks), row && *row < benchmarks.size() ? *row : 0};
    const Json& benchmark = benchmarks.at(overview.row);
    overview.head.title = benchmark.at("name");
    const Json kept = benchmark.value("directory", Json());
    const fs::path directory =
        kept.is_string() ? file.parent_path() / fs::path(kept.get<std::string>()).filename() : fs::path();
    if (benchmark.at("whole").is_null() || directory.empty() || !fs::is_directory(directory, absent)) {
      overview.text = benchmark_text(benchmark);
      return overview;
    }
    overview.head.directory = directory / "head";
    overview.base = {report.at("base_commit").get<std::string>().substr(0, kShortCommit), directory / "base"};
    for (const Json& one : benchmarks)
      overview.comparing.suite_size += one.value("directory", Json()).is_string() ? 1 : 0;
    return overview;
  });
}

}  // namespace flamewright::gui
