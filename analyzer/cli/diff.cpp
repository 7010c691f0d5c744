#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <future>

#include "analyzer/base/time.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/diff_output.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/formats/input/input.hpp"
#include "analyzer/store/reading.hpp"
#include "analyzer/usecases/kept_waits.hpp"

namespace flamewright {
namespace {

struct DiffSide {
  std::string path;
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;

  bool has_period() const { return since || until; }

  Selection narrowed(Selection selection) const {
    if (has_period()) selection.period = selection.period.value_or(TimeRange{});
    if (since) selection.period->begin = *since;
    if (until) selection.period->end = *until;
    return selection;
  }
};

struct DiffArguments {
  DiffSide base;
  DiffSide head;
  DiffFlags flags;
  Selection selection;
};

void check_sides(DiffArguments& arguments) {
  if (arguments.head.path.empty()) {
    if (!arguments.base.has_period() || !arguments.head.has_period()) {
      throw Error({}, "there is nothing to compare with",
                  "Name BASE and HEAD, or one store with a period for each side, such as --base-until 14:00 "
                  "--head-since 14:00.");
    }
    arguments.head.path = arguments.base.path;
  }
  if (arguments.base.path == "-" && arguments.head.path == "-")
    throw Error({}, "standard input can be only one of the sides", "Name a file for the other.");
}

int run_diff(DiffArguments& arguments, Observer& observer) {
  check_sides(arguments);
  const Selection of_base = arguments.base.narrowed(arguments.selection);
  const Selection of_head = arguments.head.narrowed(arguments.selection);
  const std::array files{of_base.files({arguments.base.path}, observer),
                         of_head.files({arguments.head.path}, observer)};
  std::vector<std::string> all = files[0];
  all.insert(all.end(), files[1].begin(), files[1].end());
  DiffOutput output(arguments.flags, all);

  CompareOptions options = arguments.flags.compare;
  options.slices = are_slices(all);
  Comparer comparer(options);
  std::vector<std::string> warnings;
  std::future<void> adding;  // each run is added while the next is read
  for (const Side side : {Side::base, Side::head}) {
    const auto add = [&comparer, side](Profile&& moved, const std::string& file) {
      const Profile owned = std::move(moved);
      comparer.add(side, owned, input_name(file));
    };
    const auto add_later = [&](const std::string& file, LoadedProfile run) {
      if (adding.valid()) adding.get();
      adding = std::async(std::launch::async, add, std::move(run.profile), file);
    };
    if (auto loss = (side == Side::base ? of_base : of_head)
                        .load_each(files[index_of(side)], observer, {}, add_later))
      warnings.push_back(std::move(*loss));
  }
  if (adding.valid()) adding.get();
  add_kept_waits(arguments.base.path, arguments.head.path, comparer, observer);
  Comparison comparison = std::move(comparer).finish();
  std::ranges::move(warnings, std::back_inserter(comparison.warnings));
  return output.write(comparison);
}

void add_period_options(Command& command, std::string_view name, DiffSide& side) {
  const auto timestamp = [&](std::string_view edge, std::string_view help,
                             std::optional<std::int64_t>& target) {
    command.option(fmt::format("--{}-{}", name, edge), "TIME", fmt::format("The {} {}", name, help),
                   [&target](const std::string& text) { target = parse_timestamp(text, wall_clock_now()); });
  };
  timestamp("since", "starts then", side.since);
  timestamp("until", "ends then", side.until);
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  Command command{
      .name = "diff",
      .summary = "Compare two profiles or sets of runs, and tell change from noise",
      .description =
          "Each file of a directory is one run. Five runs a side are enough to tell a few percent from "
          "noise;\n"
          "with one, changes are shown but none is called significant.",
      .examples = {"flamewright diff before.pprof after.pprof -o diff.svg",
                   "flamewright diff base-runs/ head-runs/ --fail-above 1 -o report.md -o report.html",
                   "flamewright diff STORE --base-since 13:30 --base-until 14:00 --head-since 14:05"},
      .run = [arguments](Observer& observer) { return run_diff(*arguments, observer); }};
  command
      .option("BASE", "FILE", "A profile in any format, a directory of repeated runs, or a store",
              arguments->base.path)
      .required();
  command.option("HEAD", "FILE", "The profile, directory or store after the change", arguments->head.path);
  arguments->flags.add_options(command, "work where recorded, second for stores, else share");
  command.current_group = "Comparing two periods";
  add_period_options(command, "base", arguments->base);
  add_period_options(command, "head", arguments->head);
  add_selection_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
