#include "analyzer/base/output.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/console/terminal.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/report/advice_report.hpp"

namespace flamewright {
namespace {

struct AdviseArguments {
  std::vector<std::string> paths;
  std::vector<std::string> rule_files;
  std::string output;
  bool json = false;
  Selection selection;
};

int run_advise(const AdviseArguments& arguments, Observer& observer) {
  const RuleSet rules = load_rules(arguments.rule_files);
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  refuse_to_overwrite(arguments.output, arguments.rule_files);
  OutputFile output(arguments.output);
  const Advice advice = advise(arguments.selection.load_for_report(files, observer), rules);
  output.write(arguments.json ? advice_json(advice)
                              : advice_text(advice, terminal_columns(output.descriptor())));
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command advise_command() {
  const auto arguments = std::make_shared<AdviseArguments>();
  Command command{.name = "advise",
                  .summary = "Find known costs in a profile, and say what to try",
                  .description =
                      "Each finding has its evidence, the most that could be gained, and the risk. Rules in "
                      "~/.config/flamewright/rules/*.toml are added to the bundled ones.",
                  .examples = {"flamewright advise cpu.pprof",
                               "flamewright advise runs/ --rules our-service.toml --json"},
                  .run = [arguments](Observer& observer) { return run_advise(*arguments, observer); }};
  command.option("FILE", "FILE", "Profiles in any format, or directories of them; several are added up",
                 arguments->paths);
  command.option("--rules", "FILE", "More rules, in TOML; a rule replaces a bundled one of the same name",
                 arguments->rule_files);
  command.flag("--json", "Write JSON", arguments->json);
  command.option("-o,--output", "FILE", "Write here instead of to standard output", arguments->output);
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
