#include <fmt/format.h>

#include <cstdlib>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/suite/harnesses/harness.hpp"
#include "analyzer/suite/tool.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPlugin =
#include "harnesses/flamewright_pytest.py.inc"
    ;

std::vector<Listed> list_pytest(const Strings& command, const fs::path& directory, const fs::path& scratch) {
  write_file(scratch / "flamewright_pytest.py", kPlugin);
  const char* path = std::getenv("PYTHONPATH");
  const Strings environment{"PYTHONPATH=" + scratch.string() +
                            (path != nullptr ? std::string(":") + path : "")};
  const Strings with_plugin = with_words(command, {"-p", "flamewright_pytest"});
  const fs::path result = scratch / "list.json";
  output_of(with_words(with_plugin, {"--collect-only"}), directory,
            with_words(environment, {"FLAMEWRIGHT_RESULT=" + result.string()}));
  std::vector<Listed> listed;
  for (const std::string id : Json::parse(read_text_file(result)))
    listed.push_back({id, id, with_plugin, directory, environment});
  return listed;
}

// Rounds are made long enough that reading the CPU clock, which is a system call, adds nothing.
void select_pytest(Listed& benchmark, const LoopRequest& request, const fs::path& results) {
  benchmark.command = with_words(
      benchmark.command,
      {"--benchmark-enable", "--benchmark-min-rounds=1", "--benchmark-min-time=0.001",
       fmt::format("--benchmark-max-time={:.3f}", request.length.count()),
       request.in_turns ? "--benchmark-timer=time.process_time" : "--benchmark-timer=time.perf_counter"});
  benchmark.environment = with_words(
      benchmark.environment,
      {"FLAMEWRIGHT_BENCHMARK=" + benchmark.id, "FLAMEWRIGHT_RESULT=" + (results / "result.json").string()});
}

LoopTiming read_pytest(const fs::path& results, const LoopRequest& request) {
  const std::optional<std::string> text = try_read_file(results / "result.json");
  if (!text)
    throw Error({}, "it gave no time, as when it is skipped",
                end_of_text(read_text_file(results / kOutputFile)));
  const Json total = Json::parse(*text);
  LoopTiming timing{total.at("iterations")};
  (request.in_turns ? timing.cpu_time : timing.elapsed) = 1e9 * total.at("seconds").get<double>();
  return timing;
}

bool is_pytest_loop(std::string_view function, std::string_view file) {
  return function.find("runner") != std::string_view::npos && file.ends_with("pytest_benchmark/fixture.py");
}

}  // namespace

const Harness kPytestBenchmark{"pytest-benchmark", list_pytest, select_pytest, read_pytest, is_pytest_loop};

}  // namespace flamewright::suite
