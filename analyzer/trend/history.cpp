#include "analyzer/trend/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

constexpr int kHistoryVersion = 1;
constexpr std::string_view kHistoryEnding = ".check.json";
constexpr std::size_t kFunctionsKept = 40;

Json commit_json(const Commit& commit) {
  return {{"id", commit.id},
          {"subject", valid_utf8(commit.subject)},
          {"time", commit.time},
          {"generation", commit.generation}};
}

Commit commit_from(const Json& json) {
  return {json.at("id"), json.at("subject"), json.at("time"), json.at("generation")};
}

Json benchmark_json(const std::string& name, const Comparison& comparison) {
  std::vector<const NamedChange*> largest;
  largest.reserve(comparison.functions.size());
  for (const NamedChange& function : comparison.functions) largest.push_back(&function);
  std::ranges::sort(largest, std::greater(),
                    [](const NamedChange* it) { return std::abs(it->self.percent.value); });
  largest.resize(std::min(largest.size(), kFunctionsKept));
  FunctionChanges functions;
  for (const NamedChange* function : largest)
    functions[valid_utf8(function->name)] += std::round(1e3 * function->self.percent.value) / 1e3;
  return {{"name", valid_utf8(name)},
          {"per", comparison.base.metadata.work_unit},
          {"base_cost", comparison.base.cost.value},
          {"percent", comparison.total_contrast.value},
          {"standard_error", comparison.total_contrast.standard_error},
          {"degrees_of_freedom", comparison.total_contrast.degrees_of_freedom},
          {"functions", functions}};
}

HistoryEntry read_entry(const std::string& path) try {
  const Json json = Json::parse(read_text_file(path));
  if (json.at("version") != kHistoryVersion)
    throw Error(path, "is from a later Flamewright", "Upgrade Flamewright.");
  HistoryEntry entry{commit_from(json.at("base")), commit_from(json.at("head")), json.at("recorded")};
  for (const Json& one : json.at("benchmarks")) {
    const HistoryBenchmark& added = entry.benchmarks.emplace_back(
        HistoryBenchmark{one.at("name"),
                         one.at("per"),
                         one.at("base_cost"),
                         {one.at("percent"), one.at("standard_error"), one.at("degrees_of_freedom")},
                         one.at("functions")});
    if (added.base_cost <= 0 || added.percent.value <= -100 || added.percent.standard_error < 0 ||
        added.percent.degrees_of_freedom < 1)
      throw Error(path, fmt::format("the figures of '{}' are impossible", added.name),
                  "Remove the file, or restore it.");
  }
  return entry;
} catch (const Json::exception& error) {
  throw Error(path, "is not a whole history entry",
              fmt::format("Remove it, or restore it. ({})", error.what()));
}

}  // namespace

void append_to_history(const std::filesystem::path& directory, const SuiteResult& result) {
  const std::int64_t now = wall_clock_now();
  Json entry{
      {"format", "flamewright-history"},  {"version", kHistoryVersion},       {"recorded", now},
      {"base", commit_json(result.base)}, {"head", commit_json(result.head)}, {"benchmarks", Json::array()}};
  for (const BenchmarkResult& benchmark : result.benchmarks) {
    // One pair gives no error, and so can't be added to others.
    if (benchmark.comparison && !benchmark.comparison->single_runs())
      entry["benchmarks"].push_back(benchmark_json(benchmark.name, *benchmark.comparison));
  }
  write_file(directory / fmt::format("{}-{}{}", now / 1'000'000, result.head.id.substr(0, kShortCommit),
                                     kHistoryEnding),
             to_text(entry));
}

std::vector<HistoryEntry> read_history(const std::filesystem::path& directory) {
  std::vector<HistoryEntry> entries;
  std::error_code absent;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(directory, absent)) {
    if (path.string().ends_with(kHistoryEnding)) entries.push_back(read_entry(path));
  }
  std::ranges::sort(entries, {}, [](const HistoryEntry& it) {
    return std::tuple(it.head.time, it.head.generation, it.recorded);
  });
  return entries;
}

}  // namespace flamewright
