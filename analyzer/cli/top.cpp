#include <unistd.h>

#include "analyzer/base/output.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/selection.hpp"
#include "analyzer/console/terminal.hpp"
#include "analyzer/query/homonyms.hpp"
#include "analyzer/report/top_report.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kDefaultTopRows = 25;

struct TopArguments {
  std::vector<std::string> paths;
  std::string output;
  std::string grouping = "function";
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

int run_top(const TopArguments& arguments, Observer& observer) {
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  OutputFile output(arguments.output);
  const Profile profile = arguments.selection.load(files, observer).profile;
  if (const auto homonyms = homonym_warning(profile, grouping_of(arguments))) observer.warn(*homonyms);
  const TopReport report(
      profile,
      {.grouping = grouping_of(arguments),
       .by_total = arguments.order == "total",
       .limit = static_cast<std::size_t>(arguments.limit.value_or(arguments.json ? 0 : kDefaultTopRows)),
       .short_names = arguments.short_names,
       .width = terminal_columns(output.descriptor())});
  if (arguments.function.empty()) {
    output.write(arguments.json ? report.json() : report.table());
  } else {
    const FunctionId function = report.find(arguments.function);
    output.write(arguments.json ? report.calls_json(function) : report.calls_table(function));
  }
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command top_command() {
  const auto arguments = std::make_shared<TopArguments>();
  Command command{
      .name = "top",
      .summary = "List the hottest functions, modules or lines",
      .description =
          "Self is what a function spent itself; total includes what it called. Kernel functions are marked "
          "[k].",
      .examples = {"flamewright top cpu.pprof", "flamewright top cpu.pprof --by module --sort total",
                   "flamewright top cpu.pprof --calls malloc"},
      .run = [arguments](Observer& observer) { return run_top(*arguments, observer); }};
  command.option("FILE", "FILE", "Profiles in any format, or directories of them; several are added up",
                 arguments->paths);
  command.option("--by", "WHAT", "What a row is", arguments->grouping).one_of({"function", "module", "line"});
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
  arguments->selection.add_options(command);
  return command;
}

}  // namespace flamewright
