#include "analyzer/suite/check.hpp"

#include <cstdio>
#include <cstdlib>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/diff_output.hpp"
#include "analyzer/measure/stopping_rule.hpp"
#include "analyzer/query/pattern.hpp"
#include "analyzer/report/suite_report.hpp"
#include "analyzer/trend/history.hpp"

namespace flamewright {
namespace {

struct CheckArguments {
  suite::CheckOptions options;
  DiffFlags flags;
  std::string history;
  std::int64_t max_time = 0;
};

int check(CheckArguments& arguments, Observer& observer) {
  // In a git hook these name the user's repository, and git would follow them from our checkouts.
  for (const char* variable :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"})
    ::unsetenv(variable);
  suite::CheckOptions& options = arguments.options;
  CompareOptions& limits = arguments.flags.compare;
  options.suite = suite::read_suite_file(options.file);
  options.suite.fail_above = limits.fail_above =
      limits.fail_above ? limits.fail_above : options.suite.fail_above;
  options.suite.fail_memory_above = limits.fail_memory_above =
      limits.fail_memory_above ? limits.fail_memory_above : options.suite.fail_memory_above;
  if (arguments.max_time != 0) options.suite.max_time = arguments.max_time;
  options.needs_commit = !arguments.history.empty();
  options.on_progress = [](const std::string& line) { std::fputs((printable(line) + '\n').c_str(), stderr); };
  DiffOutput output(arguments.flags, {options.file});
  if (!arguments.history.empty()) std::filesystem::create_directories(arguments.history);

  const SuiteResult result = suite::run_check(options, observer);
  const int status = output.write(std::bind_front(write_suite_report, std::cref(result)),
                                  suite_verdict_text(result), result.outcome());
  if (!options.keep.empty()) {
    std::filesystem::create_directories(options.keep);
    OutputFile kept(std::filesystem::path(options.keep) / kKeptSuiteReport);
    write_suite_report(result, DiffFormat::json, {}, kept);
    kept.commit();
  }
  if (!arguments.history.empty()) append_to_history(arguments.history, result);
  return result.count(BenchmarkStatus::failed) > 0 ? kExitError : status;
}

void add_acceptance(suite::CheckOptions& options, const std::string& text) {
  // Names have colons of their own, but none with a space after it.
  const std::size_t colon = text.find(": ");
  if (colon == std::string::npos || colon + 2 == text.size())
    throw Error({}, "it needs a name and a reason", "Write them as 'parse: it now validates its input'.");
  options.accepted[text.substr(0, colon)] = text.substr(colon + 2);
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  suite::CheckOptions& options = arguments->options;
  Command command{
      .name = "check",
      .summary = "Compare a project's benchmarks with those of another revision",
      .description =
          "The file says how to build and what to run. The base and a copy of the working tree are built in "
          "a\n"
          "temporary directory, so the project's own is not changed. Trust the file as you would a script.",
      .examples = {"sudo flamewright check --base main",
                   "sudo flamewright check --base HEAD~3 --bisect -o report.html"},
      .run = [arguments](Observer& observer) { return check(*arguments, observer); }};
  command.option("FILE", "FILE", "The suite", options.file);
  command.option("--base", "REV", "The git revision to compare with", options.base).required();
  arguments->flags.add_output_options(command);
  arguments->flags.add_gate_options(command);
  command
      .option("--accept", "'NAME: REASON'", "Let this benchmark's regression pass the gate; may be repeated",
              [&options](const std::string& text) { add_acceptance(options, text); })
      .repeated();
  command.flag("--bisect", "Find the commit that brought the worst regression", options.bisect);
  command.option("--history", "DIR", "Add the result to this directory, for 'flamewright trend'",
                 arguments->history);
  command.option("--source-url", "URL",
                 "Link causes to URL/COMMIT/PATH, as in https://github.com/OWNER/NAME/blob",
                 options.source_url);
  command.current_group = "Recording";
  command.option("--filter", "PATTERN", "Only the benchmarks whose names match",
                 [&options](const std::string& text) {
                   [[maybe_unused]] const Pattern checked(text);
                   options.filter = text;
                 });
  command.duration("--max-time", "Time for measuring all benchmarks", arguments->max_time).default_text =
      "2.6s each, and at least 60s";
  command.integer("--runs", "N", "Pairs of runs of each benchmark", options.runs, 1, kMostPairs)
      .default_text = "until it is decided";
  command.integer("-F,--frequency", "HZ", "Samples a second", options.frequency_hz, 1, 100'000);
  command.option("--keep", "DIR", "Keep the results and profiles here, for 'flamewright view'", options.keep);
  return command;
}

}  // namespace flamewright
