#include <filesystem>

#include "analyzer/base/scratch_directory.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/diff_output.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/measure/experiment.hpp"

namespace flamewright {
namespace {

struct CompareArguments {
  std::array<std::string, 2> commands;
  ExperimentPlan plan;
  std::string keep;
  DiffFlags flags;
  Selection selection;
};

Comparison record_and_compare(const CompareArguments& arguments, Observer& observer) {
  ExperimentPlan plan = arguments.plan;
  plan.options = arguments.flags.compare;
  const bool counts_work = plan.work != 0 || !plan.work_file.empty();
  if (plan.options.basis == Basis::work && !counts_work)
    throw Error("--by work", "nothing counts the work", "Give --work or --work-file too.");
  plan.options.basis = plan.options.basis.value_or(counts_work ? Basis::work : Basis::run);
  plan.load = [&](const std::string& path, Observer& listener) {
    return arguments.selection.load({path}, listener).profile;
  };
  for (const std::size_t side : {0, 1}) plan.commands[side] = ShellCommand::typed(arguments.commands[side]);

  std::optional<ScratchDirectory> scratch;
  const std::filesystem::path directory =
      arguments.keep.empty() ? scratch.emplace().path().string() : arguments.keep;
  return run_experiment(plan, directory, observer);
}

void add_recording_options(Command& command, CompareArguments& arguments) {
  ExperimentPlan& plan = arguments.plan;
  command.current_group = "Recording";
  command.flag("--interleave", "Start both commands and run them in short turns, which cancels most noise",
               plan.interleave);
  command.integer("--runs", "N", "Runs of each command", plan.runs, 1, 999).default_text =
      "until --fail-above is decided, else 5";
  command.duration("--max-time", "Without --runs, add no more runs after this long", plan.max_time)
      .default_text = "60s";
  command.integer("--warm-up", "N", "Warm-up runs of each command, which are not measured", plan.warm_ups, 0,
                  999);
  command.integer("-F,--frequency", "HZ", "Samples a second", plan.frequency_hz, 1, 100'000);
  command.option("--mode", "MODE", "What to sample", plan.mode).one_of({"cpu", "off-cpu", "wall", "heap"});
  command.integer("--work", "N", "Units of work that one run does", plan.work, 0, INT64_MAX).default_text =
      "";
  command.option("--work-file", "FILE", "Where each run writes how many units it did", plan.work_file);
  command.option("--work-unit", "NAME", "What one unit is called, such as request", plan.work_unit);
  command.option("--base-commit", "ID", "The version that --base runs, for the reports", plan.commits[0]);
  command.option("--head-commit", "ID", "The version that --head runs", plan.commits[1]);
  command.option("--keep", "DIR", "Keep the profiles, in DIR/base and DIR/head", arguments.keep);
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  Command command{
      .name = "compare",
      .summary = "Measure two commands in pairs of runs, and tell change from noise",
      .description =
          "The commands are run by /bin/sh. They must exit with 0, and should do the same work each "
          "time;\nif they run for a fixed time, give --work-file or --by share. Without --interleave, the "
          "two\nnever run at the same time.",
      .examples = {"sudo flamewright compare --base 'old/bench -n 1000' --head 'new/bench -n 1000'",
                   "sudo flamewright compare --base old/bench --head new/bench --interleave --fail-above 2 "
                   "-o report.html"},
      .run = [arguments](Observer& observer) {
        DiffOutput output(arguments->flags, {});
        return output.write(record_and_compare(*arguments, observer));
      }};
  command.option("--base", "CMD", "The command before the change", arguments->commands[0]).required();
  command.option("--head", "CMD", "The command after it", arguments->commands[1]).required();
  arguments->flags.add_options(command, "work where given, else run");
  add_recording_options(command, *arguments);
  add_filter_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
