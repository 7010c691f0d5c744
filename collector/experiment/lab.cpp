#include "collector/experiment/lab.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/spelling.hpp"
#include "collector/experiment/drive/climb.hpp"
#include "collector/experiment/drive/search.hpp"
#include "collector/experiment/drive/stages.hpp"
#include "collector/experiment/report/publish.hpp"

namespace flamewright::lab {
namespace {

// Plans name our own programs, and tools such as ip and nginx, without a directory.
void widen_search_path() {
  const char* path = std::getenv("PATH");
  const std::string ours = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  ::setenv("PATH",
           fmt::format("{}:{}:/usr/sbin:/sbin", ours, path != nullptr ? path : "/usr/bin:/bin").c_str(), 1);
}

void require_step_named(const std::vector<PlannedStep>& steps, const std::string& flag,
                        const std::string& name) {
  Strings names;
  for (const PlannedStep& step : steps) names.push_back(step.name);
  if (names.empty()) throw Error(flag, "a search has no steps to name", "Edit [search.knobs] instead.");
  if (std::ranges::count(names, name) > 0) return;
  throw Error(flag, fmt::format("the plan has no step '{}'", name),
              fmt::format("{}Its steps are {}.", did_you_mean(name, names), fmt::join(names, ", ")));
}

}  // namespace

tuning::Results run_plan(const Plan& plan, const LabOptions& options, Observer& observer) {
  const std::vector<PlannedStep> steps = options.automatic ? candidates_of(plan) : plan.steps;
  for (const std::string& name : options.skipped)
    require_step_named(steps, fmt::to_string(Setting::skipped_step), name);
  if (!options.confirmed.empty())
    require_step_named(steps, fmt::to_string(Setting::confirmed_step), options.confirmed);
  widen_search_path();
  const Host host(options.host_root, options.allow_host_changes, observer);
  const Guardian guardian(host);
  ResultDirectory directory(plan, options);
  catch_interruptions();
  try {
    Runner runner({plan, host, guardian}, options, directory);
    if (options.automatic) {
      climb(runner, observer);
    } else if (plan.search) {
      run_search(runner);
    } else {
      run_stages(runner);
    }
  } catch (const Interrupted&) {
    throw Error({}, "interrupted",
                fmt::format("The runs so far are kept. The same command, without {}, goes on from here.",
                            Setting::restart));
  }
  tuning::Results& results = directory.results;
  directory.save();
  publish(plan, directory.path(), results, observer);
  directory.save();
  directory.clear_scratch();
  if (results.complete && std::ranges::none_of(results.steps, &tuning::Step::measured)) {
    throw Error(plan.path, plan.search ? "no setting that was tried can be used" : "no step can run here",
                results.trials.empty() ? results.steps.front().reason : results.trials.back().reason);
  }
  return results;
}

}  // namespace flamewright::lab
