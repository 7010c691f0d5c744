#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/suite/harnesses/harness.hpp"
#include "analyzer/suite/tool.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

// The programs that `cargo bench` would run, each named by its target. What follows "--" is for them.
std::vector<Listed> bench_programs(const Strings& command, const fs::path& directory) {
  if (fs::path(command[0]).filename() != "cargo") return {{.command = command, .directory = directory}};
  const auto dashes = std::ranges::find(command, "--");
  const Strings messages = absl::StrSplit(
      output_of(
          with_words({command.begin(), dashes}, {"--no-run", "--message-format=json-render-diagnostics"}),
          directory),
      '\n');
  std::vector<Listed> programs;
  for (const std::string& line : messages) {
    const Json message = Json::parse(line, nullptr, false);
    if (!message.contains("executable") || message["executable"].is_null() ||
        message.at("target").at("kind").at(0) != "bench")
      continue;
    const fs::path package = fs::path(message.at("manifest_path").get<std::string>()).parent_path();
    programs.push_back({.name = message["target"].at("name").get<std::string>() + '/',
                        .command = with_words({message["executable"].get<std::string>()},
                                              {dashes + (dashes == command.end() ? 0 : 1), command.end()}),
                        .directory = package,
                        .environment = {"CARGO_MANIFEST_DIR=" + package.string()}});
  }
  return programs;
}

std::vector<Listed> list_criterion(const Strings& command, const fs::path& directory,
                                   const fs::path& scratch) {
  std::vector<Listed> listed;
  for (const Listed& program : bench_programs(command, directory)) {
    Strings listing = program.command;
    std::erase(listing, "--bench");
    listing = with_words(listing, {"--bench", "--list"});
    const Strings environment = with_words(program.environment, {"CRITERION_HOME=" + scratch.string()});
    const Strings lines = absl::StrSplit(output_of(listing, program.directory, environment), '\n');
    for (const std::string& line : lines) {
      // The user's filter has done its work, and criterion refuses a second one.
      if (std::string id; RE2::FullMatch(line, "(.+): bench(?:mark)?", &id))
        listed.push_back({program.name + id, id, {listing[0]}, program.directory, program.environment});
    }
  }
  return listed;
}

void select_criterion(Listed& benchmark, const LoopRequest& request, const fs::path& results) {
  // Versions before 0.5 take only whole seconds. Later ones take less, but such short runs were far noisier.
  const auto seconds = [](double wanted) { return std::ceil(wanted); };
  benchmark.command =
      with_words(benchmark.command,
                 {"--bench", exact_pattern(benchmark.id), "--noplot", "--sample-size=10", "--nresamples=1001",
                  fmt::format("--warm-up-time={:g}", seconds(request.length.count() / 4)),
                  fmt::format("--measurement-time={:g}", seconds(request.length.count()))});
  benchmark.environment.push_back("CRITERION_HOME=" + results.string());
}

LoopTiming read_criterion(const fs::path& results, const LoopRequest& /*request*/) {
  for (const fs::path& path : fs::recursive_directory_iterator(results)) {
    if (path.filename() != "sample.json" || path.parent_path().filename() != "new") continue;
    const Json sample = Json::parse(read_text_file(path));
    const std::vector<double> iterations = sample.at("iters"), times = sample.at("times");
    return {std::llround(std::reduce(iterations.begin(), iterations.end())),
            std::reduce(times.begin(), times.end())};
  }
  throw Error({}, "it saved no sample",
              "See that it is a criterion benchmark, and sets no output_directory.");
}

bool is_criterion_loop(std::string_view function, std::string_view /*file*/) {
  return function.find("criterion::routine::") != std::string_view::npos;
}

}  // namespace

const Harness kCriterion{"criterion", list_criterion, select_criterion, read_criterion, is_criterion_loop};

}  // namespace flamewright::suite
