#include "collector/cli/tune.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/output.hpp"
#include "analyzer/base/spelling.hpp"
#include "analyzer/base/subprocess.hpp"
#include "analyzer/base/text.hpp"
#include "collector/experiment/conditions/host.hpp"
#include "collector/experiment/lab.hpp"
#include "collector/experiment/plan/read_plan.hpp"
#include "collector/experiment/report/reports.hpp"
#include "collector/experiment/report/wording.hpp"

namespace flamewright {
namespace {

struct TuneArguments {
  std::string plan;
  lab::LabOptions options;
  std::optional<std::int64_t> duration, warm_up, repeats, frequency, pairs, trials, max_time;
  bool restore_host = false;
  bool strict = false;
  bool json = false;
};

// A file, or else the name of a bundled plan.
std::string locate_plan(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // A file that may not be looked at is left to the reader, whose error says so.
  const fs::file_type type = fs::status(name, ignored).type();
  if ((type != fs::file_type::not_found && type != fs::file_type::directory) ||
      name.find('/') != std::string::npos)
    return name;
  const std::string directory = data_directory() + "/plans";
  std::vector<std::string> bundled;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
    const fs::path& file = entry.path();
    if (file.extension() != ".toml") continue;
    if (file.filename() == name || file.stem() == name) return file;
    bundled.push_back(file.stem());
  }
  std::ranges::sort(bundled);
  throw Error(
      name, "is neither a file nor a bundled plan",
      fmt::format("{}The bundled plans are {}.", did_you_mean(name, bundled), fmt::join(bundled, ", ")));
}

lab::Plan plan_as_asked(const TuneArguments& arguments) {
  if (arguments.plan.empty() || arguments.options.directory.empty()) {
    throw Error({}, "a plan and a directory for its results are needed",
                "As in: flamewright tune worker-pool -o results");
  }
  lab::Plan plan =
      lab::read_plan(locate_plan(arguments.plan), arguments.options.overrides, arguments.options.automatic);
  lab::Timing& timing = plan.timing;
  timing = {arguments.duration.value_or(timing.duration), arguments.warm_up.value_or(timing.warm_up),
            arguments.repeats.value_or(timing.repeats), arguments.frequency.value_or(timing.frequency),
            arguments.pairs     ? arguments.pairs
            : arguments.repeats ? arguments.repeats
                                : timing.pairs};
  if (plan.search) {
    plan.search->trials = arguments.trials.value_or(plan.search->trials);
    plan.search->time = arguments.max_time.value_or(plan.search->time);
  } else if (arguments.trials || arguments.max_time) {
    throw Error(arguments.trials ? "--trials" : "--max-time", "is for a plan with a [search]");
  }
  // Asking for pairs is asking to interleave.
  plan.interleave |= arguments.pairs.has_value();
  if (timing.duration <= 0) throw Error("--duration", "must be above 0");
  return plan;
}

int tune(const TuneArguments& arguments, Observer& observer) {
  if (arguments.restore_host) {
    const lab::Host restored(arguments.options.host_root, true, observer);
    fmt::print(stderr, "No change to the host is left.\n");
    return kExitSuccess;
  }
  const tuning::Results results = lab::run_plan(plan_as_asked(arguments), arguments.options, observer);
  fmt::print(stderr, "\n");
  write_file("-", arguments.json ? tuning::results_as_json(results) : lab::text_report(results));
  fmt::print(stderr, "\nWrote {}, report.md and results.json\n",
             printable((std::filesystem::path(arguments.options.directory) / "report.html").string()));
  for (const tuning::Step& step : results.steps) {
    if (step.status != "waiting") continue;
    fmt::print(
        stderr,
        "\nThe next step is yours: {}\nThen run this command again with --confirm {}, or else --skip it.\n",
        printable(step.reason), printable(quote_command({step.name})));
  }
  return arguments.strict && !lab::failed_checks(results).empty() ? kExitGateFailed : kExitSuccess;
}

void add_tune_flags(Command& command, TuneArguments& arguments) {
  lab::LabOptions& options = arguments.options;
  options.on_progress = [](const std::string& line) { fmt::print(stderr, "{}\n", printable(line)); };
  command.option(
      "PLAN", "FILE",
      "A plan, or a bundled one: demo, ladder, event-loops, worker-pool, nginx, postgres, redis, netty",
      arguments.plan);
  command.option("-o,--output", "DIR", "Where results go. An unfinished plan there is resumed",
                 options.directory);
  command.flag("--auto", "Try the steps that the profile suggests, and keep those that help",
               options.automatic);
  command.flag("--allow-security-changes", "Let --auto try steps that weaken security",
               options.allow_security_changes);
  command.flag("--restart", "Remove the results that are there, and start again", options.restart);
  command.option("--skip", "STEP", "Leave a step out; may be repeated", options.skipped);
  command.option("--confirm", "STEP", "Say that this manual step has been done", options.confirmed);
  command.flag("--sudo", "Run the recorder, and nothing else, through sudo", options.sudo_recorder);
  command.flag("--strict", "Exit with 1 when a check fails", arguments.strict);
  command.flag("--json", "Print results.json in place of the summary", arguments.json);

  command.current_group = "Overriding the plan";
  command.option("-d,--duration", "TIME", "Length of each run",
                 [&](const std::string& text) { arguments.duration = parse_duration(text); });
  command.option("--warm-up", "TIME", "Load before each run; 0 for none",
                 [&](const std::string& text) { arguments.warm_up = parse_duration(text); });
  command.option(
      "--repeats", "N", "Runs of each step; also the default for --pairs",
      [&](const std::string& text) { arguments.repeats = parse_integer(text, 1, lab::kMostRepeats); });
  command.option(
      "--pairs", "N", "Pairs of interleaved runs of each step and the step before it",
      [&](const std::string& text) { arguments.pairs = parse_integer(text, 1, lab::kMostRepeats); });
  command.option("--trials", "N", "How many settings a search tries", [&](const std::string& text) {
    arguments.trials = parse_integer(text, 1, lab::kMostTrials);
  });
  command.option("--max-time", "TIME", "Time after which a search starts no trial",
                 [&](const std::string& text) { arguments.max_time = parse_duration(text); });
  command.option("-F,--frequency", "HZ", "Samples a second; 0 records nothing", [&](const std::string& text) {
    arguments.frequency = parse_integer(text, 0, lab::kHighestFrequency);
  });
  command.option("--set", "KNOB=VALUE", "A knob's starting value; may be repeated", options.overrides);

  command.current_group = "Changes to the whole machine";
  command.flag("--allow-host-changes", "Apply host.* conditions, and undo them after each run",
               options.allow_host_changes);
  command.flag("--restore-host", "Only undo the changes that a killed plan left", arguments.restore_host);
  command.option("--host-root", "DIR",
                 "Make the changes in a copy of /proc, /sys, /run and /usr/sbin below this directory",
                 [&](const std::string& text) { options.host_root = std::filesystem::absolute(text); });
}

}  // namespace

Command tune_command() {
  const auto arguments = std::make_shared<TuneArguments>();
  Command command{
      .name = "tune",
      .summary = "Find a server's best settings by steps, a sweep or a search",
      .description =
          "A plan names a server, a load generator, and steps or knobs to try. Each run starts "
          "a fresh server,\n"
          "warms it up and records it. A plan runs the commands that it names, so trust it as "
          "you would a script.",
      .examples = {"sudo flamewright tune ladder -o results/ladder",
                   "sudo flamewright tune ladder -o results/auto --auto",
                   "flamewright tune worker-pool -o results/pool -d 1s --warm-up 0 --repeats 1 -F 0",
                   "flamewright tune my-server.toml -o results/mine --sudo"},
      .run = [arguments](Observer& observer) { return tune(*arguments, observer); }};
  add_tune_flags(command, *arguments);
  return command;
}

}  // namespace flamewright
