#include "analyzer/flags/selection_flags.hpp"

#include <fmt/format.h>

#include "analyzer/base/time.hpp"
#include "analyzer/query/labels.hpp"
#include "analyzer/query/pattern.hpp"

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

}  // namespace

void add_selection_flags(Command& command, Selection& selection) {
  command.current_group = "Options";
  command.option("--format", "FORMAT", "The format of the inputs, instead of detecting it", selection.format)
      .one_of(readable_formats());
  add_filter_flags(command, selection);
}

void add_filter_flags(Command& command, Selection& selection) {
  Filter& filter = selection.filter;
  std::optional<TimeRange>& period = selection.period;
  command.current_group = "Selecting samples and frames (PATTERN is a regular expression)";
  const auto patterns = [&](std::string name, std::string help, std::vector<std::string>& list) {
    const auto check_and_add = [&list](const std::string& expression) {
      [[maybe_unused]] const Pattern checked(expression);
      list.push_back(expression);
    };
    command.option(std::move(name), "PATTERN", std::move(help), check_and_add).repeated();
  };
  const auto selectors = [&](std::string name, std::string help, std::vector<std::string>& list) {
    const auto check_and_add = [&list](const std::string& selector) {
      check_label_selector(selector);
      list.push_back(selector);
    };
    command.option(std::move(name), "KEY=VALUE", std::move(help), check_and_add).repeated();
  };
  const auto space = [&](std::string name, std::string help, Space chosen) {
    command.option(std::move(name), {}, std::move(help), [&filter, chosen](const std::string&) {
      if (filter.space != Space::both && filter.space != chosen) {
        throw Error({}, "--user-only and --kernel-only together leave no frames", "Give one of the two.");
      }
      filter.space = chosen;
    });
  };
  const auto timestamp = [&](std::string name, std::string help, std::int64_t TimeRange::* edge) {
    command.option(std::move(name), "TIME", std::move(help), [&period, edge](const std::string& text) {
      period = period.value_or(TimeRange{});
      (*period).*edge = parse_timestamp(text, wall_clock_now());
    });
  };
  patterns("--focus", "Keep only samples with a matching function in their stack", filter.focus);
  patterns("--ignore", "Leave out samples with a matching function in their stack", filter.ignore);
  patterns("--hide", "Take matching frames out of stacks, keeping their samples", filter.hide);
  patterns("--module", "Keep only samples with a frame in a matching module", filter.modules);
  patterns("--thread", "Keep only threads with a matching name, or this id", filter.threads);
  patterns("--process", "Keep only processes with a matching name, or this id", filter.processes);
  patterns("--exclude-thread", "Leave out threads with a matching name, or this id", filter.excluded_threads);
  patterns("--exclude-process", "Leave out processes with a matching name, or this id",
           filter.excluded_processes);
  selectors("--label", "Keep only samples with this label; VALUE may be a pattern for the whole value",
            filter.labels);
  selectors("--exclude-label", "Leave out samples with this label", filter.excluded_labels);
  command.option("--time", "FROM-TO", "Keep only this time range, counted from the start, such as 1.5s-4s",
                 [&filter](const std::string& text) { filter.time = parse_time_range(text); });
  timestamp("--since",
            "Keep only samples taken after this time: 15m (ago), 14:00, 2026-03-01T14:00:00Z, a Unix time",
            &TimeRange::begin);
  timestamp("--until", "Keep only samples taken before this time", &TimeRange::end);
  space("--user-only", "Hide kernel frames; their cost is charged to the user code that called them",
        Space::user);
  space("--kernel-only", "Keep only kernel frames, and the samples that have some", Space::kernel);
  command.flag("--fold-recursion", "Collapse direct recursion into one frame", filter.fold_recursion);
  command.flag("--show-interpreter", "Show the native frames that run Python, Java or JavaScript",
               selection.show_interpreter);
  command.flag("--merge-threads", "Take the thread's name off each stack", filter.merge_threads);
  command.option("--metric,--event", "NAME", "Weigh by this metric or event; 'flamewright info' lists them",
                 filter.metric);
}

}  // namespace flamewright
