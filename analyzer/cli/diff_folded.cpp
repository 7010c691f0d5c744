#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/quiet.hpp"
#include "analyzer/formats/inferno/inferno.hpp"

namespace flamewright {
namespace {

struct DiffFoldedArguments {
  std::string before;
  std::string after;
  std::string output;
  DiffFoldedOptions options;
  bool quiet = false;
};

int run_diff_folded(const DiffFoldedArguments& arguments, Observer& observer) {
  refuse_to_overwrite(arguments.output, {arguments.before, arguments.after});
  OutputFile output(arguments.output);
  MuteObserver mute;
  diff_folded(arguments.before, arguments.after, arguments.options, arguments.quiet ? mute : observer,
              output);
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command diff_folded_command() {
  const auto arguments = std::make_shared<DiffFoldedArguments>();
  Command command{
      .name = "diff-folded",
      .summary = "Put two profiles side by side as inferno-diff-folded does",
      .description =
          "Writes each stack with its weight before and after, for 'flamewright flame' to "
          "draw. 'flamewright diff' also tells change from noise.",
      .examples = {"flamewright diff-folded -n before.folded after.folded | flamewright flame > diff.svg"},
      .run = [arguments](Observer& observer) { return run_diff_folded(*arguments, observer); }};
  command.option("BEFORE", "FILE", "Folded stacks, or any other profile", arguments->before).required();
  command.option("AFTER", "FILE", "The profile to compare it with", arguments->after).required();
  command.option("-o,--output", "FILE", "Write here instead of standard output", arguments->output);
  command.flag("-n,--normalize", "Scale the first profile to the total of the second",
               arguments->options.normalize);
  command.flag("-s,--strip-hex", "Write addresses such as 0x7f10 as 0x..., so that they match",
               arguments->options.strip_hex);
  add_inferno_logging_flags(command, arguments->quiet);
  return command;
}

}  // namespace flamewright
