#include "analyzer/cli/selection.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/formats/events.hpp"
#include "analyzer/query/pattern.hpp"
#include "analyzer/store/reading.hpp"

namespace flamewright {
namespace {

TimeRange parse_time_range(const std::string& text) {
  const std::size_t dash = text.find('-');
  if (dash == std::string::npos) {
    throw Error({}, fmt::format("'{}' is not a time range", text), "Write it like 1.5s-4s, 10s- or 0-250ms.");
  }
  TimeRange range;
  if (dash > 0) range.begin = parse_duration(text.substr(0, dash));
  if (dash + 1 < text.size()) range.end = parse_duration(text.substr(dash + 1));
  if (range.begin >= range.end) throw Error({}, fmt::format("'{}' ends before it begins", text));
  return range;
}

std::string name_inputs(const std::vector<std::string>& files) {
  if (files.size() != 1) return counted(static_cast<std::int64_t>(files.size()), "file");
  return input_name(files[0]);
}

}  // namespace

void Selection::add_options(Command& command) {
  command.current_group = "Options";
  command.option("--format", "FORMAT", "Read the inputs as this, whatever they seem to be", format)
      .one_of(readable_formats());
  add_filter_options(command);
}

void Selection::add_filter_options(Command& command) {
  command.current_group = "Selecting samples and frames (PATTERN is a regular expression)";
  const auto patterns = [&](std::string name, std::string help, std::vector<std::string>& list) {
    const auto check_and_add = [&list](const std::string& expression) {
      [[maybe_unused]] const Pattern checked(expression);
      list.push_back(expression);
    };
    command.option(std::move(name), "PATTERN", std::move(help), check_and_add).repeated();
  };
  const auto space = [&](std::string name, std::string help, Space chosen) {
    command.option(std::move(name), {}, std::move(help), [this, chosen](const std::string&) {
      if (filter.space != Space::both && filter.space != chosen) {
        throw Error({}, "--user-only and --kernel-only leave nothing between them", "Give one of the two.");
      }
      filter.space = chosen;
    });
  };
  const auto timestamp = [&](std::string name, std::string help, std::int64_t TimeRange::* edge) {
    command.option(std::move(name), "TIME", std::move(help), [this, edge](const std::string& text) {
      period = period.value_or(TimeRange{});
      (*period).*edge = parse_timestamp(text, wall_clock_now());
    });
  };
  patterns("--focus", "Keep only samples that hold a matching function", filter.focus);
  patterns("--ignore", "Leave out samples that hold a matching function", filter.ignore);
  patterns("--hide", "Take matching frames out of stacks, keeping their samples", filter.hide);
  patterns("--module", "Keep only samples with a frame in a matching module", filter.modules);
  patterns("--thread", "Keep only threads with a matching name, or this id", filter.threads);
  patterns("--process", "Keep only processes with a matching name, or this id", filter.processes);
  command.option("--time", "FROM-TO", "Keep only this time from the start, such as 1.5s-4s",
                 [this](const std::string& text) { filter.time = parse_time_range(text); });
  timestamp("--since", "Keep only samples from then on: 15m (ago), 14:00, 2026-03-01T14:00:00Z, a Unix time",
            &TimeRange::begin);
  timestamp("--until", "Keep only samples before then", &TimeRange::end);
  space("--user-only", "Hide kernel frames; their cost falls to the user code that called them", Space::user);
  space("--kernel-only", "Keep only kernel frames, and the samples that have some", Space::kernel);
  command.flag("--fold-recursion", "Show a function that calls itself once", filter.fold_recursion);
  command.flag("--merge-threads", "Take the thread's name off each stack", filter.merge_threads);
  command.option("--metric,--event", "NAME", "Weigh by this metric or event; 'flamewright info' lists them",
                 filter.metric);
}

std::vector<std::string> Selection::files(const std::vector<std::string>& paths, Observer& observer) const {
  if (!paths.empty()) return expand_inputs(paths, period.value_or(TimeRange{}), observer, format.empty());
  if (::isatty(STDIN_FILENO) == 1) throw Error({}, "no profile was given", "Name a file, or pipe one in.");
  return {"-"};
}

LoadedProfile Selection::load(const std::vector<std::string>& files, Observer& observer,
                              RowDetail detail) const {
  // Slices are cut to the period one by one, so that a day of them need not be in memory sample by sample.
  const bool sliced = are_slices(files);
  const bool period_left = period && !sliced;
  const RowDetail read = filter.time || period_left ? RowDetail::per_sample : detail;
  LoadedProfile loaded = sliced ? load_slices(files, period.value_or(TimeRange{}), read, observer)
                                : load_merged(files, {.detail = read, .format = format}, observer);
  if (filter == Filter{} && !period_left) return loaded;

  const std::size_t rows_before = loaded.profile.row_count();
  try {
    Filter applied = filter;
    if (const auto event = filter.metric.empty() ? std::nullopt : find_event(loaded.profile, filter.metric))
      applied.metric = loaded.profile.metric(*event).name;
    if (period_left)
      applied.time = within_period(filter.time.value_or(TimeRange{}), *period, loaded.profile.metadata());
    loaded.profile = apply_filter(loaded.profile, applied, detail);
  } catch (const Error& error) {
    throw Error(name_inputs(files), error.problem().what, error.problem().remedy);
  }
  if (rows_before > 0 && loaded.profile.row_count() == 0) {
    observer.warn({name_inputs(files), "the selection leaves no samples",
                   "Loosen it. 'flamewright info' and 'top' show what there is."});
  }
  // Choosing one of two columns makes it an ordinary profile.
  loaded.differential = loaded.differential && filter.metric.empty();
  return loaded;
}

}  // namespace flamewright
