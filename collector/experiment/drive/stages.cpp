#include "collector/experiment/drive/stages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/setting.hpp"
#include "collector/experiment/conditions/condition.hpp"

namespace flamewright::lab {
namespace {

class Stages {
 public:
  explicit Stages(Runner& runner)
      : runner_(runner),
        plan_(runner.plan),
        options_(runner.options),
        directory_(runner.directory),
        steps_(directory_.results.steps) {}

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
      if (open && !is_left_out(index)) stage_.push_back(runner_.task(step, knobs));
    } else if (can_run(index, knobs, open)) {
      step.status = "pending";
      step.reason.clear();
      stage_.push_back(runner_.task(step, knobs));
    } else {
      step.status = "skipped";
      passes_on =
          step.skipped_for && inherited.contains(*step.skipped_for) && !changes.contains(*step.skipped_for);
      options_.on_progress(fmt::format("Skipping {}: {}", step.name, step.reason));
    }
    if (passes_on && plan_.swept.empty()) inherited = knobs;
  }

  void note_knobs(tuning::Step& step, const Knobs& knobs) const {
    std::map<std::string, std::string> texts = knob_texts(knobs);
    for (auto& [name, text] : texts) {
      // A manual step may have changed the number of CPUs since this one was measured.
      if (step.measured() && !placeholders_in(knob_text(knobs, name)).empty()) text = step.knobs[name];
    }
    if (step.measured() && step.knobs != texts) {
      throw Error(options_.directory,
                  fmt::format("'{}' was measured with other steps skipped than now", step.name),
                  fmt::format("Give the same {} and {} as before, or {}.", Setting::skipped_step,
                              Setting::allow_host_changes, Setting::restart));
    }
    step.knobs = std::move(texts);
  }

  // When it can't, the step is given the reason. In a closed stage it keeps the one that it has.
  bool can_run(std::size_t index, const Knobs& knobs, bool open) {
    tuning::Step& step = steps_[index];
    if (is_left_out(index)) {
      step.reason = fmt::format("left out with {}", Setting::skipped_step);
      step.skipped_for.reset();
    } else if (open) {
      try {
        runner_.try_set_up(knobs);
        return true;
      } catch (const Unavailable& error) {
        throw_if_interrupted();  // Ctrl-C makes tools fail, which is no reason to skip
        const std::string& where = error.problem().where;
        step.reason = as_reason(error);
        step.skipped_for = where.empty() ? std::nullopt : std::optional(where);
      }
    }
    return false;
  }

  void measure_stage() { runs_made_ += runner_.measure(std::exchange(stage_, {})); }

  Runner& runner_;
  const Plan& plan_;
  const LabOptions& options_;
  ResultDirectory& directory_;
  std::vector<tuning::Step>& steps_;
  std::vector<Task> stage_;
  std::size_t runs_made_ = 0;
};

}  // namespace

void run_stages(Runner& runner) { Stages(runner).run(); }

}  // namespace flamewright::lab
