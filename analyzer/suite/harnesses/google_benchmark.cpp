#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/suite/harnesses/harness.hpp"
#include "analyzer/suite/tool.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

std::vector<Listed> list_google(const Strings& command, const fs::path& directory,
                                const fs::path& /*scratch*/) {
  const Strings names = absl::StrSplit(
      output_of(with_words(command, {"--benchmark_list_tests=true"}), directory), '\n', absl::SkipEmpty());
  std::vector<Listed> listed;
  for (const std::string& name : names) {
    if (std::ranges::count(listed, name, &Listed::id) == 0)
      listed.push_back({name, name, command, directory});
  }
  return listed;
}

// Versions from 1.8 prefer the time with an "s", which earlier ones refuse. All take the bare number.
void select_google(Listed& benchmark, const LoopRequest& request, const fs::path& results) {
  benchmark.command = with_words(
      benchmark.command,
      {"--benchmark_filter=" + exact_pattern(benchmark.id),
       fmt::format("--benchmark_min_time={:.3f}", request.length.count()), "--benchmark_repetitions=1",
       "--benchmark_out=" + (results / "result.json").string(), "--benchmark_out_format=json"});
}

LoopTiming read_google(const fs::path& results, const LoopRequest& /*request*/) {
  static const std::map<std::string, double> kNanos{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  std::string text = read_text_file(results / "result.json");
  // A counter may be written as one of these, which JSON does not have.
  RE2::GlobalReplace(&text, ": -?(NaN|Infinity)", ": null");
  const Json runs = Json::parse(text).at("benchmarks");
  LoopTiming timing{.elapsed = 0, .cpu_time = 0};
  const bool only_aggregates =
      std::ranges::all_of(runs, [](const Json& run) { return run.contains("aggregate_name"); });
  for (const Json& run : runs) {
    for (const char* problem : {"error_message", "skip_message"}) {
      if (run.contains(problem)) throw Error({}, "it stopped itself: " + run.at(problem).get<std::string>());
    }
    if (run.value("aggregate_name", "") != (only_aggregates ? "mean" : "")) continue;
    const std::int64_t iterations = run.at("iterations");
    const double scale = kNanos.at(run.at("time_unit")) * static_cast<double>(iterations);
    timing.iterations += iterations;
    *timing.elapsed += scale * run.at("real_time").get<double>();
    *timing.cpu_time += scale * run.at("cpu_time").get<double>();
  }
  // The benchmark has asked to be judged by a clock of its own.
  if (RE2::PartialMatch(runs.at(0).at("name").get<std::string>(), "/manual_time")) timing.cpu_time.reset();
  return timing;
}

bool is_google_loop(std::string_view function, std::string_view /*file*/) {
  return function.find("benchmark::RunSpecifiedBenchmarks") != std::string_view::npos;
}

}  // namespace

const Harness kGoogleBenchmark{"google-benchmark", list_google, select_google, read_google, is_google_loop};

}  // namespace flamewright::suite
