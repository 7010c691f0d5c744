#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/quiet.hpp"
#include "analyzer/formats/inferno/inferno.hpp"

namespace flamewright {
namespace {

struct CollapseArguments {
  std::string path = "-";
  std::string output;
  CollapseOptions options;
  bool mark_all = false;
  bool quiet = false;
};

int run_collapse(const CollapseArguments& arguments, Observer& observer) {
  refuse_to_overwrite(arguments.output, {arguments.path});
  OutputFile output(arguments.output);
  CollapseOptions options = arguments.options;
  if (arguments.mark_all) options.mark_jit = options.mark_kernel = true;
  MuteObserver mute;
  collapse(arguments.path, options, arguments.quiet ? mute : observer, output);
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command collapse_command() {
  const auto arguments = std::make_shared<CollapseArguments>();
  CollapseOptions& options = arguments->options;
  Command command{.name = "collapse",
                  .summary = "Fold 'perf script' output as inferno-collapse-perf does",
                  .description =
                      "Names are shortened as Inferno shortens them. 'flamewright convert --to folded' "
                      "keeps them whole, and every other command reads 'perf script' output directly.",
                  .examples = {"perf script | flamewright collapse --kernel > stacks.folded",
                               "flamewright collapse --tid --event-filter cycles script.txt.gz"},
                  .run = [arguments](Observer& observer) { return run_collapse(*arguments, observer); }};
  command.option("FILE", "FILE", "The output of 'perf script', or any other profile", arguments->path);
  command.option("-o,--output", "FILE", "Write here instead of standard output", arguments->output);
  command.flag("--addrs", "Name frames that have no symbol by their address too", options.addresses);
  command.flag("--all", "Both --kernel and --jit", arguments->mark_all);
  command.flag("--jit", "End the names of JIT frames in _[j]", options.mark_jit);
  command.flag("--kernel", "End the names of kernel frames in _[k]", options.mark_kernel);
  command.flag("--pid", "Add the process id to the thread's name; needs 'perf script -F +pid'",
               options.with_pid);
  command.flag("--tid", "Add the process and thread ids to the thread's name", options.with_tid);
  command.option("--event-filter", "EVENT", "Fold this event instead of the first", options.event);
  command.option("--skip-after", "FUNCTION", "Leave out the callers of this function", options.skip_after);
  command.option("-n,--nthreads", "N", "Read with this many threads instead of one for each core",
                 [&options](const std::string& text) {
                   options.threads = std::max(1U, static_cast<unsigned>(parse_integer(text, 0, INT32_MAX)));
                 });
  add_inferno_logging_flags(command, arguments->quiet);
  return command;
}

}  // namespace flamewright
