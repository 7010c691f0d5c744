#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/suite/harnesses/harness.hpp"
#include "analyzer/suite/tool.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

// `go test` links anew each time, so it is run once, with this in place of each package's test program.
constexpr const char* kKeepProgram = R"sh(set -e
kept=$(mktemp -d "${0%/*}/package-XXXXXX")
cp "$1" "$kept"
program=$kept/${1##*/}
shift
printf '%s\0' "$(pwd -P)" "$program" "$@" >"$kept/command"
)sh";

std::vector<Listed> test_programs(const Strings& command, const fs::path& directory,
                                  const fs::path& scratch) {
  if (command.size() < 2 || command[1] != "test") return {{.command = command, .directory = directory}};
  write_file(scratch / "keep.sh", kKeepProgram);
  Strings keeping = command;
  keeping.insert(keeping.begin() + 2,
                 {"-count=1", fmt::format("-exec=/bin/sh '{}'", (scratch / "keep.sh").string())});
  output_of(keeping, directory);
  std::vector<Listed> programs;
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch)) {
    if (!entry.is_directory()) continue;
    const Strings words = absl::StrSplit(read_text_file(entry.path() / "command"), '\0', absl::SkipEmpty());
    const fs::path package = fs::path(words.at(0)).lexically_relative(directory);
    programs.push_back({.name = package == "." ? "" : package.string() + '/',
                        .command = {words.begin() + 1, words.end()},
                        .directory = words[0]});
  }
  std::ranges::sort(programs, {}, &Listed::name);
  return programs;
}

// Go tells the names of sub-benchmarks only by running them. With one CPU it adds no number to them.
Strings sub_benchmarks(const Listed& program, const std::string& top, const std::string& lower_levels) {
  const std::string output =
      run_tool(
          with_words(program.command, {"-test.run=^$", "-test.bench=" + exact_pattern(top) + lower_levels,
                                       "-test.benchtime=1x", "-test.count=1", "-test.cpu=1"}),
          program.directory)
          .output;
  const RE2 line(fmt::format(R"((?m)^(?:\s*--- FAIL: )?({}/\S+))", RE2::QuoteMeta(top)));
  re2::StringPiece rest = output;
  Strings names;
  for (std::string name; RE2::FindAndConsume(&rest, line, &name);) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::erase_if(names, [all = names](const std::string& name) {
    return std::ranges::any_of(all, [&](const std::string& other) { return other.starts_with(name + '/'); });
  });
  return names.empty() && lower_levels.empty() ? Strings{top} : names;
}

std::vector<Listed> list_go(const Strings& command, const fs::path& directory, const fs::path& scratch) {
  std::vector<Listed> listed;
  for (const Listed& program : test_programs(command, directory, scratch)) {
    std::string top_level = ".", lower_levels;
    for (const std::string& word : program.command)
      RE2::FullMatch(word, "--?test.bench=([^/]*)(.*)", &top_level, &lower_levels);
    const Strings tops = absl::StrSplit(
        output_of(with_words(program.command, {"-test.list=" + top_level}), program.directory), '\n');
    for (const std::string& top : tops) {
      for (const std::string& id :
           top.starts_with("Benchmark") ? sub_benchmarks(program, top, lower_levels) : Strings{})
        listed.push_back({program.name + id, id, program.command, program.directory});
    }
  }
  return listed;
}

void select_go(Listed& benchmark, const LoopRequest& request, const fs::path& /*results*/) {
  Strings levels = absl::StrSplit(benchmark.id, '/');
  for (std::string& level : levels) level = exact_pattern(level);
  benchmark.command = with_words(
      benchmark.command, {"-test.run=^$", fmt::format("-test.bench={}", fmt::join(levels, "/")),
                          fmt::format("-test.benchtime={:.3f}s", request.length.count()), "-test.count=1"});
}

LoopTiming read_go(const fs::path& results, const LoopRequest& /*request*/) {
  const std::string output = read_text_file(results / kOutputFile);
  std::int64_t iterations = 0;
  double each = 0;
  if (!RE2::PartialMatch(output, R"((\d+)\t *([\d.]+) ns/op)", &iterations, &each))
    throw Error({}, "it gave no time, as when it skips itself", end_of_text(output));
  return {iterations, each * static_cast<double>(iterations)};
}

bool is_go_loop(std::string_view function, std::string_view /*file*/) {
  return function == "testing.(*B).runN" || function.starts_with("testing.(*B).RunParallel");
}

}  // namespace

const Harness kGoTest{"go", list_go, select_go, read_go, is_go_loop};

}  // namespace flamewright::suite
