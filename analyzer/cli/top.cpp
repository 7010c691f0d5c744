#include <unistd.h>

#include "analyzer/base/output.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/console/terminal.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/query/homonyms.hpp"
#include "analyzer/report/top_report.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kDefaultTopRows = 25;

struct TopArguments {
  std::vector<std::string> paths;
  std::string output;
  std::string grouping;
  std::string key;
  std::string order = "self";
  std::string function;
  std::optional<std::int64_t> limit;
  bool short_names = false;
  bool json = false;
  Selection selection;
};

Grouping grouping_of(const TopArguments& arguments) {
  if (arguments.grouping == "module") return Grouping::module;
  if (arguments.grouping == "line") return Grouping::line;
  // --calls takes a name, which must stand for all that have it.
  return arguments.function.empty() ? Grouping::function_and_library : Grouping::function;
}

// Empty when rows are code.
std::optional<SampleGrouping> sample_grouping_of(const TopArguments& arguments) {
  const std::string& by = arguments.grouping;
  if (by == "label") return SampleGrouping{.key = arguments.key};
  if (!arguments.key.empty()) throw Error("--key", "goes only with --by label", "Give that too.");
  if (by == "thread") return SampleGrouping{SampleGrouping::By::thread};
  if (by == "process") return SampleGrouping{SampleGrouping::By::process};
  if (by == "cgroup") return SampleGrouping{.key = std::string(kCgroupLabel)};
  return std::nullopt;
}

std::string report_on_code(const Profile& profile, const TopArguments& arguments, const TopOptions& options) {
  const TopReport report(profile, options);
  if (arguments.function.empty())
    return arguments.json ? report.json() : arguments.grouping.empty() ? report.overview() : report.table();
  const FunctionId function = report.find(arguments.function);
  return arguments.json ? report.calls_json(function) : report.calls_table(function);
}

int run_top(const TopArguments& arguments, Observer& observer) {
  const std::optional<SampleGrouping> of_samples = sample_grouping_of(arguments);
  if (of_samples && !arguments.function.empty())
    throw Error("--calls", "lists functions, so it does not go with --by " + arguments.grouping,
                "Give --focus instead.");
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  OutputFile output(arguments.output);
  const Profile profile = arguments.selection.load_for_report(files, observer);
  const TopOptions options{
      .grouping = of_samples ? Grouping::module : grouping_of(arguments),
      .unsymbolized = unsymbolized_for(profile, arguments.function),
      .by_total = arguments.order == "total",
      .limit = static_cast<std::size_t>(arguments.limit.value_or(arguments.json ? 0 : kDefaultTopRows)),
      .short_names = arguments.short_names,
      .width = terminal_columns(output.descriptor())};
  if (const auto homonyms = homonym_warning(profile, options.grouping)) observer.warn(*homonyms);
  if (of_samples) {
    const auto groups =
        placing_errors(name_inputs(files), [&] { return group_samples(profile, *of_samples); });
    const std::string& heading = of_samples->key.empty() ? arguments.grouping : of_samples->key;
    output.write(arguments.json ? groups_json(profile, groups, options)
                                : groups_table(profile, groups, heading, options));
  } else {
    output.write(report_on_code(profile, arguments, options));
  }
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command top_command() {
  const auto arguments = std::make_shared<TopArguments>();
  Command command{
      .name = "top",
      .summary = "List the hottest functions, lines, modules, threads or labels",
      .description =
          "Self is what a function spent itself; total includes what it called. Kernel functions are marked "
          "[k].\nWithout --by, a profile of waits leads with where threads waited, and for what.",
      .examples = {"flamewright top cpu.pprof", "flamewright top cpu.pprof --by module --sort total",
                   "flamewright top cpu.pprof --calls malloc", "flamewright top app.pprof --by thread"},
      .run = [arguments](Observer& observer) { return run_top(*arguments, observer); }};
  command.option("FILE", "FILE", "Profiles in any format, or directories of them; several are added up",
                 arguments->paths);
  command.option("--by", "WHAT", "What a row is", arguments->grouping)
      .one_of({"function", "module", "line", "thread", "process", "cgroup", "label"})
      .default_text = "function";
  command.option("--key", "KEY", "With --by label: group by this label only, instead of by all labels",
                 arguments->key);
  command.option("--sort", "COST", "What rows are ranked by", arguments->order).one_of({"self", "total"});
  command.option(
      "-n,--limit", "N", "Rows to list, or 0 for all (default: 25; all in JSON)",
      [&limit = arguments->limit](const std::string& text) { limit = parse_integer(text, 0, INT32_MAX); });
  command.option("--calls", "FUNCTION",
                 "List the callers and callees of this function, given by name or pattern",
                 arguments->function);
  command.flag("--short-names", "Shorten C++ and Rust names in the table", arguments->short_names);
  command.flag("--json", "Write JSON", arguments->json);
  command.option("-o,--output", "FILE", "Write here instead of to standard output", arguments->output);
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
