#include "collector/experiment/lab.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "analyzer/base/spelling.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/measure/accounting.hpp"
#include "collector/experiment/measure/trial.hpp"
#include "collector/experiment/result_directory.hpp"

namespace flamewright::lab {
namespace {

// Plans name our own programs, and tools such as ip and nginx, without a directory.
void widen_search_path() {
  const char* path = std::getenv("PATH");
  const std::string ours = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  ::setenv("PATH",
           fmt::format("{}:{}:/usr/sbin:/sbin", ours, path != nullptr ? path : "/usr/bin:/bin").c_str(), 1);
}

void require_step_named(const Plan& plan, const std::string& flag, const std::string& name) {
  Strings names;
  for (const PlannedStep& step : plan.steps) names.push_back(step.name);
  if (std::ranges::count(names, name) > 0) return;
  throw Error(flag, fmt::format("the plan has no step '{}'", name),
              fmt::format("{}Its steps are {}.", did_you_mean(name, names), fmt::join(names, ", ")));
}

class Lab {
 public:
  Lab(const Bench& bench, const LabOptions& options, ResultDirectory& directory)
      : bench_(bench),
        plan_(bench.plan),
        options_(options),
        directory_(directory),
        steps_(directory.results.steps) {}

  // Manual steps cut the plan into stages. The machine can't be taken back to an earlier one, so runs are
  // shuffled within a stage, and a stage is closed once a later one has begun.
  void run() {
    std::size_t open_from = 0;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (is_manual(index) && steps_[index].measured()) open_from = index;
    }
    Knobs knobs = plan_.knobs;
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      if (is_manual(index) && !steps_[index].measured() && index >= open_from && !pass_manual_step(index))
        return;
      take_up_step(index, knobs, index >= open_from);
    }
    measure_stage();
    directory_.results.complete = true;
  }

 private:
  struct Task {
    std::size_t step;
    Knobs knobs;
  };

  bool is_left_out(std::size_t index) const {
    return std::ranges::count(options_.skipped, steps_[index].name) > 0;
  }
  bool is_manual(std::size_t index) const { return !plan_.steps[index].manual.empty(); }

  // A confirmation counts only if nothing before the step was still to be measured.
  bool pass_manual_step(std::size_t index) {
    if (is_left_out(index)) return true;
    measure_stage();
    if (runs_made_ == 0 && options_.confirmed == steps_[index].name) return true;
    directory_.results.complete = false;
    steps_[index].status = "waiting";
    steps_[index].reason = plan_.steps[index].manual;
    return false;
  }

  // Tries the step's set-up once. A step that is skipped passes its changes on to later ones only when the
  // fault lay in a condition that it inherited.
  void take_up_step(std::size_t index, Knobs& inherited, bool open) {
    tuning::Step& step = steps_[index];
    const Knobs& changes = plan_.steps[index].changes;
    const Knobs knobs = with_changes(inherited, changes);
    note_knobs(step, knobs);
    bool passes_on = true;
    if (step.measured()) {
      if (open && !is_left_out(index)) stage_.push_back({index, knobs});
    } else if (can_run(index, knobs, open)) {
      step.status = "pending";
      step.reason.clear();
      stage_.push_back({index, knobs});
    } else {
      step.status = "skipped";
      passes_on =
          step.skipped_for && inherited.contains(*step.skipped_for) && !changes.contains(*step.skipped_for);
      options_.on_skip(step);
    }
    if (passes_on && plan_.swept.empty()) inherited = knobs;
  }

  void note_knobs(tuning::Step& step, const Knobs& knobs) const {
    Knobs known = cpu_counts();
    for (const std::string& name : built_in_names())
      known.try_emplace(name, Strings{fmt::format("{{{}}}", name)});
    std::map<std::string, std::string> texts;
    for (const auto& knob : knobs) {
      const std::string text = knob_text(knobs, knob.first);
      // A manual step may have changed the number of CPUs since this one was measured.
      const bool settled = step.measured() && !placeholders_in(text).empty();
      texts[knob.first] = settled ? step.knobs[knob.first] : fill_in(text, known);
    }
    if (step.measured() && step.knobs != texts) {
      throw Error(options_.directory,
                  fmt::format("'{}' was measured with other steps skipped than now", step.name),
                  "Give the same --skip and --allow-host-changes as before, or --restart.");
    }
    step.knobs = std::move(texts);
  }

  // When it can't, the step is given the reason. In a closed stage it keeps the one that it has.
  bool can_run(std::size_t index, const Knobs& knobs, bool open) {
    tuning::Step& step = steps_[index];
    if (is_left_out(index)) {
      step.reason = "left out with --skip";
      step.skipped_for.reset();
    } else if (open) {
      try {
        const Trial trial(bench_, knobs);
        return true;
      } catch (const Unavailable& error) {
        throw_if_interrupted();  // Ctrl-C makes tools fail, which is no reason to skip
        const auto& [where, what, remedy] = error.problem();
        step.reason = Problem{where, what}.describe() + (remedy.empty() ? "" : ". " + remedy);
        step.skipped_for = where.empty() ? std::nullopt : std::optional(where);
      }
    }
    return false;
  }

  // Round by round, so that a machine that drifts does so under every step alike.
  void measure_stage() {
    std::vector<const Task*> order;
    std::mt19937 random(std::random_device{}());
    for (int repeat = 0; repeat < plan_.timing.repeats; ++repeat) {
      const std::ptrdiff_t round_start = std::ssize(order);
      for (const Task& task : stage_) {
        if (std::ssize(steps_[task.step].runs) <= repeat) order.push_back(&task);
      }
      std::shuffle(order.begin() + round_start, order.end(), random);
    }
    const double start = steady_seconds();
    for (std::size_t done = 0; done < order.size();) {
      const tuning::Step& step = measure(*order[done++]);
      const double left =
          (steady_seconds() - start) / static_cast<double>(done) * static_cast<double>(order.size() - done);
      options_.on_run(step, done, order.size(), left);
    }
    stage_.clear();
  }

  const tuning::Step& measure(const Task& task) {
    tuning::Step& step = steps_[task.step];
    const int repeat = static_cast<int>(step.runs.size()) + 1;
    const std::string directory = plan_.timing.frequency > 0 ? ResultDirectory::directory_of(step) : "";
    const std::string profile = directory.empty() ? "" : fmt::format("{}/run-{}.pprof", directory, repeat);
    tuning::Run run;
    try {
      run = Trial(bench_, task.knobs).measure(profile.empty() ? "" : directory_.path() + '/' + profile);
    } catch (const Error& error) {
      throw_if_interrupted();
      const Problem& problem = error.problem();
      throw Error("step " + step.name, Problem{problem.where, problem.what}.describe(),
                  problem.remedy.empty()
                      ? "The runs so far are kept. Run the plan again, or --skip this step."
                      : problem.remedy);
    }
    run.repeat = repeat;
    run.profile = profile;
    step.directory = directory;
    ++runs_made_;
    directory_.add_run(step, std::move(run));
    return step;
  }

  const Bench& bench_;
  const Plan& plan_;
  const LabOptions& options_;
  ResultDirectory& directory_;
  std::vector<tuning::Step>& steps_;
  std::vector<Task> stage_;
  int runs_made_ = 0;
};

}  // namespace

tuning::Results run_plan(const Plan& plan, const LabOptions& options, Observer& observer) {
  for (const std::string& name : options.skipped) require_step_named(plan, "--skip", name);
  if (!options.confirmed.empty()) require_step_named(plan, "--confirm", options.confirmed);
  widen_search_path();
  const Host host(options.host_root, options.allow_host_changes, observer);
  const Guardian guardian(host);
  ResultDirectory directory(options.directory, plan, options.overrides, options.restart);
  catch_interruptions();
  try {
    Lab({plan, host, guardian, directory.scratch(), options.sudo_recorder}, options, directory).run();
  } catch (const Interrupted&) {
    throw Error({}, "interrupted",
                "The runs so far are kept. The same command, without --restart, goes on from here.");
  }
  directory.publish(observer);
  const tuning::Results& results = directory.results;
  if (results.complete && std::ranges::none_of(results.steps, &tuning::Step::measured)) {
    throw Error(plan.path, "no step can run here", results.steps.front().reason);
  }
  return results;
}

}  // namespace flamewright::lab
