#include "collector/experiment/report/graphs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/advise/advice.hpp"
#include "analyzer/diff/comparer.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/model/merger.hpp"
#include "analyzer/query/filter.hpp"
#include "analyzer/render/flame_graph.hpp"
#include "analyzer/report/diff_report.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

// The profiles of one step's runs.
struct StepProfiles {
  StepProfiles(const std::string& directory, const Step& step, Observer& observer) {
    for (const tuning::Run& run : step.runs) {
      if (run.profile.empty()) continue;
      Profile profile = fold_interpreter(load_profile(directory + '/' + run.profile, {}, observer).profile);
      if (profile.total(profile.default_metric()) > 0) runs.emplace_back(run.profile, std::move(profile));
    }
  }

  Profile sum() const {
    ProfileMerger merger(RowDetail::summed);
    for (const auto& run : runs) merger.add(run.second);
    return std::move(merger).build();
  }

  std::vector<std::pair<std::string, Profile>> runs;
};

double share_blamed(const Profile& profile, const Strings& rule_names) {
  RuleSet rules = load_rules();
  std::erase_if(rules.rules,
                [&](const Rule& rule) { return std::ranges::count(rule_names, rule.name) == 0; });
  for (Rule& rule : rules.rules) rule.least_share = 0;
  double share = 0;
  for (const Finding& finding : advise(profile, rules).findings) share += finding.share;
  return std::min(share, 1.0);
}

std::string draw_step(const std::string& directory, const StepProfiles& profiles, Step& step) {
  step.flame_graph = fmt::format("graphs/{}.svg", std::filesystem::path(step.directory).filename().string());
  const Profile sum = profiles.sum();
  FlameOptions options{.svg = {.title = step.name}};
  OutputFile file(directory + '/' + step.flame_graph);
  write_flame_graph(sum, options, file);
  file.commit();
  options.svg.inline_id = fmt::format("flame{}", step.position);
  StringSink element;
  write_flame_graph(sum, options, element);
  return std::move(element.text);
}

std::string draw_change(const std::string& directory, const StepProfiles& before, const StepProfiles& after,
                        Step& step) {
  Comparer comparer;
  for (const auto& [name, profile] : before.runs) comparer.add(Side::base, profile, name);
  for (const auto& [name, profile] : after.runs) comparer.add(Side::head, profile, name);
  const Comparison comparison = std::move(comparer).finish();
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

std::map<std::string, InlineGraphs> study_profiles(const Plan& plan, const std::string& directory,
                                                   tuning::Results& results, Observer& observer) {
  std::map<std::string, InlineGraphs> graphs;
  for (Step& step : results.steps) {
    observer.progress("Drawing", step.position, results.steps.size());
    const StepProfiles profiles(directory, step, observer);
    if (profiles.runs.empty()) continue;
    std::filesystem::create_directories(directory + "/graphs");
    graphs[step.name].flame_graph = draw_step(directory, profiles, step);
    if (!graphs.contains(step.compared_with)) continue;
    const StepProfiles before(directory, *results.find(step.compared_with), observer);
    graphs[step.name].diff_graph = draw_change(directory, before, profiles, step);
    const Strings& rules = plan.steps[step.position].rules;
    if (!rules.empty()) step.predicted_saving = share_blamed(before.sum(), rules);
  }
  observer.progress("Drawing", 1, 1);
  return graphs;
}

}  // namespace flamewright::lab
