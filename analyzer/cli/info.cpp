#include "analyzer/base/output.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/report/info_report.hpp"

namespace flamewright {
namespace {

struct InfoArguments {
  std::vector<std::string> paths;
  std::string output;
  bool json = false;
  Selection selection{.show_interpreter = true};
};

int run_info(const InfoArguments& arguments, Observer& observer) {
  const std::vector<std::string> files = arguments.selection.files(arguments.paths, observer);
  refuse_to_overwrite(arguments.output, files);
  const LoadedProfile loaded = arguments.selection.load(files, observer);
  write_file(arguments.output, (arguments.json ? info_json : info_text)(loaded.profile, loaded.format));
  return kExitSuccess;
}

}  // namespace

Command info_command() {
  const auto arguments = std::make_shared<InfoArguments>();
  Command command{.name = "info",
                  .summary = "Summarize a profile, with its lost samples and other caveats",
                  .examples = {"flamewright info cpu.pprof", "flamewright info perf.data --json"},
                  .run = [arguments](Observer& observer) { return run_info(*arguments, observer); }};
  command.option("FILE", "FILE", "Profiles in any format, or directories of them; several are added up",
                 arguments->paths);
  command.flag("--json", "Write JSON", arguments->json);
  command.option("-o,--output", "FILE", "Write here instead of to standard output", arguments->output);
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
