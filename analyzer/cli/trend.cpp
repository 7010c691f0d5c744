#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/diff_output.hpp"
#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/query/pattern.hpp"
#include "analyzer/report/trend_report.hpp"
#include "analyzer/trend/commit_trend.hpp"
#include "analyzer/trend/time_trend.hpp"

namespace flamewright {
namespace {

struct TrendArguments {
  std::string directory;
  std::string filter;
  DiffFlags flags;
  Selection selection;
};

std::vector<Trend> trends_in(const TrendArguments& arguments, Observer& observer) {
  std::vector<HistoryEntry> history = read_history(arguments.directory);
  if (history.empty()) {
    const std::vector<std::string> files = arguments.selection.files({arguments.directory}, observer);
    TimeTrend trend(files.size());
    arguments.selection.load_each(
        files, observer, {},
        [&](const std::string& file, const LoadedProfile& run) { trend.add(run.profile, file); });
    return {trend.finish(arguments.directory)};
  }
  if (arguments.selection.filter != Filter{} || arguments.selection.period)
    throw Error(arguments.directory, "is a history, which has no samples to select",
                "Choose benchmarks with --filter.");
  const Pattern filter(arguments.filter);
  for (HistoryEntry& entry : history)
    std::erase_if(entry.benchmarks,
                  [&](const HistoryBenchmark& benchmark) { return !filter.matches(benchmark.name); });
  std::vector<Trend> trends = trends_of_history(history);
  if (trends.empty())
    throw Error(arguments.directory, arguments.filter.empty() ? "holds no measured benchmark"
                                                              : "holds no benchmark that matches --filter");
  return trends;
}

int show_trend(const TrendArguments& arguments, Observer& observer) {
  DiffOutput output(arguments.flags, {});
  const std::vector<Trend> trends = trends_in(arguments, observer);
  const auto write = [&](DiffFormat format, const DiffReportOptions& /*options*/, Sink& sink) {
    write_trend_report(trends, format, sink);
  };
  return output.write(write, {}, Outcome::passed);
}

}  // namespace

Command trend_command() {
  const auto arguments = std::make_shared<TrendArguments>();
  Command command{
      .name = "trend",
      .summary = "Find the commit, or the time of day, at which a cost changed",
      .description = "It reports change points and slow creep, each with the functions that explain it.",
      .examples = {"flamewright trend history -o trend.html", "flamewright trend STORE --since 6h"},
      .run = [arguments](Observer& observer) { return show_trend(*arguments, observer); }};
  command
      .option("DIR", "DIR", "What 'flamewright check --history' wrote, or an agent's store",
              arguments->directory)
      .required();
  arguments->flags.add_output_options(command);
  command.option("--filter", "PATTERN", "Only the benchmarks whose names match", arguments->filter);
  add_filter_flags(command, arguments->selection);
  return command;
}

}  // namespace flamewright
