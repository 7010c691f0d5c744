#include <fmt/format.h>

#include <future>

#include "analyzer/base/time.hpp"
#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/diff_output.hpp"
#include "analyzer/cli/selection.hpp"
#include "analyzer/formats/input/input.hpp"
#include "analyzer/measure/experiment.hpp"
#include "analyzer/store/reading.hpp"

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

// The off-CPU runs that `compare --keep` leaves beside the others.
void add_kept_waits(const DiffArguments& arguments, Comparer& comparer, Observer& observer) {
  const std::array directories{std::filesystem::path(arguments.base.path) / kWaitsDirectory,
                               std::filesystem::path(arguments.head.path) / kWaitsDirectory};
  std::error_code absent;
  if (!std::filesystem::is_directory(directories[0], absent) ||
      !std::filesystem::is_directory(directories[1], absent))
    return;
  for (const Side side : {Side::base, Side::head}) {
    for (const std::string& file : expand_directories({directories[index_of(side)]}, observer))
      comparer.add_waits(side, load_profile(file, {}, observer).profile, file);
  }
}

int run_diff(DiffArguments& arguments, Observer& observer) {
  check_sides(arguments);
  const Selection of_base = arguments.base.narrowed(arguments.selection);
  const Selection of_head = arguments.head.narrowed(arguments.selection);
  std::vector<std::string> files = of_base.files({arguments.base.path}, observer);
  const std::size_t base_count = files.size();
  for (std::string& file : of_head.files({arguments.head.path}, observer)) files.push_back(std::move(file));
  DiffOutput output(arguments.flags, files);

  CompareOptions options = arguments.flags.compare;
  options.slices = are_slices(files);
  Comparer comparer(options);
  std::int64_t deleted = 0;
  std::future<void> adding;  // each run is added while the next is read
  for (std::size_t run = 0; run < files.size(); ++run) {
    const Side side = run < base_count ? Side::base : Side::head;
    std::optional<Profile> profile;
    try {
      profile = (side == Side::base ? of_base : of_head).load({files[run]}, observer).profile;
    } catch (const Error&) {
      if (files.size() == 2 || !has_left_store(files[run])) throw;
      ++deleted;
      continue;
    }
    if (adding.valid()) adding.get();
    const auto add = [&comparer, side](Profile&& moved, const std::string& name) {
      const Profile owned = std::move(moved);
      comparer.add(side, owned, input_name(name));
    };
    adding = std::async(std::launch::async, add, std::move(*profile), files[run]);
  }
  if (adding.valid()) adding.get();
  add_kept_waits(arguments, comparer, observer);
  Comparison comparison = std::move(comparer).finish();
  if (deleted > 0) comparison.warnings.push_back(warn_of_deleted_slices(deleted, observer));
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
  command.option("HEAD", "FILE", "The same, after the change", arguments->head.path);
  arguments->flags.add_options(command, "work where recorded, second for stores, else share");
  command.current_group = "Comparing two periods";
  add_period_options(command, "base", arguments->base);
  add_period_options(command, "head", arguments->head);
  arguments->selection.add_options(command);
  return command;
}

}  // namespace flamewright
