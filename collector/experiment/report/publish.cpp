#include "collector/experiment/report/publish.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "analyzer/render/flame_graph.hpp"
#include "analyzer/report/diff_report.hpp"
#include "analyzer/report/diff_words.hpp"
#include "collector/experiment/judge/profiles.hpp"
#include "collector/experiment/report/chart.hpp"
#include "collector/experiment/report/reports.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

std::string draw_step(const std::string& directory, const Profile& sum, Step& step) {
  step.flame_graph = fmt::format("graphs/{}.svg", std::filesystem::path(step.directory).filename().string());
  FlameOptions options{.svg = {.title = step.name}};
  OutputFile file(directory + '/' + step.flame_graph);
  write_flame_graph(sum, options, file);
  file.commit();
  options.svg.inline_id = fmt::format("flame{}", step.position);
  StringSink element;
  write_flame_graph(sum, options, element);
  return std::move(element.text);
}

std::string draw_change(const std::string& directory, const Comparison& comparison, Step& step) {
  step.explanation = verdict_line(comparison);
  step.diff_graph = std::filesystem::path(step.flame_graph).replace_extension("diff.svg");
  OutputFile file(directory + '/' + step.diff_graph);
  write_diff_svg(comparison, file);
  file.commit();
  StringSink element;
  write_diff_graph(comparison, DiffView::both,
                   {.title = fmt::format("From {} to {}", step.compared_with, step.name),
                    .caveats = comparison.warnings,
                    .inline_id = fmt::format("diff{}", step.position)},
                   element);
  return std::move(element.text);
}

}  // namespace

void publish(const Plan& plan, const std::string& directory, tuning::Results& results, Observer& observer) {
  std::map<std::string, InlineGraphs> graphs;
  for (Step& step : results.steps) {
    observer.progress("Drawing", step.position, results.steps.size());
    const std::optional<Profile> sum = sum_of_profiles(directory, step, observer);
    if (!sum) continue;
    std::filesystem::create_directories(directory + "/graphs");
    graphs[step.name].flame_graph = draw_step(directory, *sum, step);
    if (!graphs.contains(step.compared_with)) continue;
    const Step& before = *results.find(step.compared_with);
    if (const std::optional<Comparison> comparison = compare_profiles(directory, before, step, observer))
      graphs[step.name].diff_graph = draw_change(directory, *comparison, step);
    if (results.mode.empty() && !plan.steps[step.position].rules.empty()) {
      step.predicted_saving =
          share_blamed(*sum_of_profiles(directory, before, observer), plan.steps[step.position].rules);
    }
  }
  observer.progress("Drawing", 1, 1);
  write_file(directory + '/' + kChartFile, draw_chart(results));
  write_file(directory + "/report.md", markdown_report(results));
  write_file(directory + "/report.html", html_report(results, graphs));
}

}  // namespace flamewright::lab
