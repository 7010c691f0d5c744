#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>

#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/diff_output.hpp"
#include "analyzer/cli/run_recorder.hpp"
#include "analyzer/cli/selection.hpp"

namespace flamewright {
namespace {

constexpr std::array kSideNames{"base", "head"};

struct CompareArguments {
  std::array<std::string, 2> commands;  // by Side, as are the commits
  std::array<std::string, 2> commits;
  std::int64_t runs = 5;
  std::int64_t warm_ups = 1;
  std::int64_t frequency = 1'999;
  std::string keep;
  std::vector<std::string> recorder_flags;
  std::string work_unit;
  bool counts_work = false;
  DiffFlags flags;
  Selection selection;
};

std::string run_name(std::size_t side, std::int64_t run) {
  return fmt::format("{}/{:03}.pprof", kSideNames.at(side), run + 1);
}

// Runs left from another comparison would be taken for part of this one.
void make_side_folders(const std::filesystem::path& folder) {
  for (const char* side : kSideNames) {
    std::filesystem::create_directories(folder / side);
    if (!std::filesystem::is_empty(folder / side))
      throw Error(folder / side, "is not empty", "Remove it, or give --keep another folder.");
  }
}

std::vector<std::string> recorder_flags_for(const CompareArguments& arguments, std::size_t side) {
  std::vector<std::string> flags = arguments.recorder_flags;
  flags.insert(flags.end(), {"-F", std::to_string(arguments.frequency)});
  // So that `diff` on the kept profiles knows what `compare` does: each run is the same work.
  if (!arguments.counts_work && arguments.work_unit.empty() &&
      arguments.flags.compare.basis.value_or(Basis::run) == Basis::run)
    flags.insert(flags.end(), {"--work=1", "--work-unit=run"});
  if (!arguments.work_unit.empty()) flags.push_back("--work-unit=" + arguments.work_unit);
  if (!arguments.commits.at(side).empty()) flags.push_back("--commit=" + arguments.commits.at(side));
  return flags;
}

// Each round runs both, in an order drawn anew, so that a drifting machine favours neither.
void record_in_turns(const CompareArguments& arguments, const RunRecorder& recorder,
                     const std::filesystem::path& folder, Observer& observer) {
  std::mt19937 random(std::random_device{}());
  std::array<std::size_t, 2> order{0, 1};
  const auto turns = static_cast<std::uint64_t>(2 * (arguments.warm_ups + arguments.runs));
  std::uint64_t turn = 0;
  for (std::int64_t run = -arguments.warm_ups; run < arguments.runs; ++run) {
    std::ranges::shuffle(order, random);
    for (const std::size_t side : order) {
      observer.progress(run < 0 ? "Warming up" : "Recording", turn++, turns);
      const auto profile = run < 0 ? recorder.scratch() / "warm-up.pprof" : folder / run_name(side, run);
      recorder.record(arguments.commands.at(side), recorder_flags_for(arguments, side), profile);
    }
  }
  observer.progress("Recording", turns, turns);
}

Comparison record_and_compare(const CompareArguments& arguments, Observer& observer) {
  if (arguments.flags.compare.basis == Basis::work && !arguments.counts_work)
    throw Error("--by work", "nothing counts the work", "Give --work or --work-file too.");
  const RunRecorder recorder;
  const std::filesystem::path folder = arguments.keep.empty() ? recorder.scratch().string() : arguments.keep;
  make_side_folders(folder);
  record_in_turns(arguments, recorder, folder, observer);

  Comparer comparer;
  for (const Side side : {Side::base, Side::head}) {
    for (std::int64_t run = 0; run < arguments.runs; ++run) {
      const std::string name = run_name(index_of(side), run);
      comparer.add(side, arguments.selection.load({folder / name}, observer).profile, name);
    }
  }
  CompareOptions options = arguments.flags.compare;
  options.basis = options.basis.value_or(arguments.counts_work ? Basis::work : Basis::run);
  Comparison comparison = std::move(comparer).finish(options);
  comparison.base.facts.command = arguments.commands[0];
  comparison.head.facts.command = arguments.commands[1];
  return comparison;
}

void add_recording_options(Command& command, CompareArguments& arguments) {
  const auto passed_on = [&](const std::string& name, std::string value_name, std::string help) {
    command.option(
        name, std::move(value_name), std::move(help), [&arguments, name](const std::string& value) {
          arguments.recorder_flags.push_back(name + "=" + value);
          arguments.counts_work = arguments.counts_work || name == "--work" || name == "--work-file";
        });
  };
  command.current_group = "Recording";
  command.integer("--runs", "N", "Runs of each command", arguments.runs, 1, 999);
  command.integer("--warm-up", "N", "Runs of each that come first and don't count", arguments.warm_ups, 0,
                  999);
  command.integer("-F,--frequency", "HZ", "Samples a second", arguments.frequency, 1, 100'000);
  passed_on("--mode", "MODE", "What to sample: cpu, off-cpu or wall (default: cpu)");
  passed_on("--work", "N", "Units of work that one run does");
  passed_on("--work-file", "FILE", "Where each run writes how many units it did");
  command.option("--work-unit", "NAME", "What one unit is called, such as request", arguments.work_unit);
  command.option("--base-commit", "ID", "The version that --base runs, for the reports",
                 arguments.commits[0]);
  command.option("--head-commit", "ID", "The version that --head runs", arguments.commits[1]);
  command.option("--keep", "DIR", "Keep the profiles, in DIR/base and DIR/head", arguments.keep);
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  Command command{
      .name = "compare",
      .summary = "Record two commands in shuffled turns, and compare them",
      .description =
          "The commands are run by /bin/sh, as by 'flamewright record'. They must exit with 0, and should\n"
          "do the same work each time; if they run for a fixed time, give --work-file or --by share.",
      .examples =
          {"sudo flamewright compare --base 'old/bench -n 1000' --head 'new/bench -n 1000'",
           "sudo flamewright compare --base old/bench --head new/bench --fail-above 2 -o report.html"},
      .run = [arguments](Observer& observer) {
        DiffOutput output(arguments->flags, {});
        return output.write(record_and_compare(*arguments, observer));
      }};
  command.option("--base", "CMD", "The command before the change", arguments->commands[0]).required();
  command.option("--head", "CMD", "The command after it", arguments->commands[1]).required();
  arguments->flags.add_options(command, "work where given, else run");
  add_recording_options(command, *arguments);
  arguments->selection.add_filter_options(command);
  return command;
}

}  // namespace flamewright
