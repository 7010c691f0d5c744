#include "collector/experiment/drive/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/setting.hpp"
#include "analyzer/base/text.hpp"
#include "collector/experiment/conditions/condition.hpp"
#include "collector/experiment/judge/checks.hpp"

namespace flamewright::lab {
namespace {

using tuning::Step;

// Empty when turns measure the two fairly. Their plain runs tell.
std::string why_not_interleaved(const Plan& plan, const Task& base, const Task& head) {
  if (plan.network == "host" && plan.server.port != 0)
    return "two servers cannot share the plan's fixed port";
  if (plan.network == "host" && !plan.load.names("port") && !plan.load.names("folder"))
    return "the load names neither {port} nor {folder}, so it can't be pointed at one of two servers";
  for (const std::string& name : condition_names()) {
    if (name.starts_with("host.") && knob_text(base.knobs, name) != knob_text(head.knobs, name))
      return name + " holds for the whole machine";
  }
  for (const Step* step : {base.step, head.step}) {
    const tuning::Run& run = step->runs.back();
    if (run.offered_rate > 0) return "the load has a fixed rate, which a pause would upset";
    if (run.load.cpus.empty()) return "the load generator runs elsewhere, and cannot be paused";
    if (step->bound_by != "cpu" && std::ranges::all_of(step->runs, both_sides_wait))
      return "the server is bound by waiting, and its waits would go on during the other server's turns";
  }
  return {};
}

tuning::PairSide side_of(const tuning::Run& run) {
  return {run.requests, run.errors, run.requests_per_second, run.cpu_us_per_request};
}

std::string time_left(double start, std::size_t done, std::size_t total) {
  const double seconds =
      (steady_seconds() - start) / static_cast<double>(done) * static_cast<double>(total - done);
  return seconds >= 1 ? fmt::format(" ({:.0f} s to go)", seconds) : "";
}

}  // namespace

Runner::Runner(const ServerContext& context, const LabOptions& lab_options, ResultDirectory& result_directory)
    : plan(context.plan),
      options(lab_options),
      directory(result_directory),
      bench_(context, directory.scratch(), options.sudo_recorder) {}

Task Runner::task(Step& step, Knobs knobs) const {
  return {&step, std::move(knobs), plan.timing.repeats, plan.interleave ? plan.timing.pair_count() : 0};
}

std::size_t Runner::measure(const std::vector<Task>& tasks, bool quietly) {
  std::size_t made = make_runs(tasks, quietly);
  for (const Task& head : tasks) {
    Step& step = *head.step;
    if (!step.measured() || step.compared_with.empty() || head.pairs + head.plain_pairs == 0) continue;
    const auto base =
        std::ranges::find(tasks, step.compared_with, [](const Task& it) { return it.step->name; });
    if (base != tasks.end() && base->step->measured()) {
      made += make_pairs(*base, head, quietly);
    } else if (!step.paired()) {
      step.plain_because = "the step before it can no longer be run";
    }
  }
  return made;
}

// Round by round, so that a machine that drifts does so under every step alike.
std::size_t Runner::make_runs(const std::vector<Task>& tasks, bool quietly) {
  std::vector<const Task*> order;
  std::mt19937 random(std::random_device{}());
  for (std::int64_t repeat = 0; repeat < kMostRepeats; ++repeat) {
    const std::ptrdiff_t round_start = std::ssize(order);
    for (const Task& task : tasks) {
      if (std::ssize(task.step->runs) <= repeat && repeat < task.runs) order.push_back(&task);
    }
    std::shuffle(order.begin() + round_start, order.end(), random);
  }
  const double start = steady_seconds();
  for (std::size_t done = 1; done <= order.size(); ++done) {
    const Task& task = *order[done - 1];
    const Step& step = *task.step;
    if (step.status == "failed") continue;
    try {
      add_run(task);
    } catch (const Error& error) {
      fail(task, error);
    }
    if (quietly) continue;
    options.on_progress(fmt::format("[{}/{}] {}: {}{}", done, order.size(), step.name,
                                    step.measured() ? describe_figures(step.runs.back().requests_per_second,
                                                                       step.runs.back().cpu_us_per_request)
                                                    : step.reason,
                                    time_left(start, done, order.size())));
  }
  return order.size();
}

std::size_t Runner::make_pairs(const Task& base, const Task& head, bool quietly) {
  Step& step = *head.step;
  if (!step.paired()) directory.remove_pairs(step);
  if (step.pairs.empty() && step.plain_because.empty() && head.pairs > 0)
    step.plain_because = why_not_interleaved(plan, base, head);
  const auto interleaved = [&] { return head.pairs > 0 && step.plain_because.empty(); };
  const auto wanted = [&] { return static_cast<std::size_t>(interleaved() ? head.pairs : head.plain_pairs); };
  const double start = steady_seconds();
  std::size_t done = 0;
  while (step.measured() && step.pairs.size() < wanted()) {
    try {
      add_pair(base, head, interleaved());
    } catch (const CannotMeasure& error) {
      fail(head, error);
    } catch (const Error& error) {
      throw_if_interrupted();
      // Each ran well alone, so it is the turns or the second server that they can't take.
      if (interleaved()) {
        directory.remove_pairs(step);
        step.plain_because = "in turns, " + Problem{error.problem().where, error.problem().what}.describe();
      } else {
        fail(head, error);
      }
      continue;
    }
    const tuning::Pair& pair = step.pairs.back();
    ++done;
    if (quietly) continue;
    options.on_progress(fmt::format("[pair {}/{}] {}: {:+.1f}% requests a second, {:+.1f}% CPU each{}",
                                    step.pairs.size(), wanted(), step.name,
                                    100 * (pair.head.requests_per_second / pair.base.requests_per_second - 1),
                                    100 * (pair.head.cpu_us_per_request / pair.base.cpu_us_per_request - 1),
                                    time_left(start, done, done + wanted() - step.pairs.size())));
  }
  return done;
}

void Runner::add_run(const Task& task) {
  Step& step = *task.step;
  const int repeat = static_cast<int>(step.runs.size()) + 1;
  const std::string folder =
      task.recorded && plan.timing.frequency > 0 ? ResultDirectory::directory_of(step) : "";
  const std::string profile = folder.empty() ? "" : fmt::format("{}/run-{}.pprof", folder, repeat);
  tuning::Run run =
      bench_.run({task.knobs, step.name, profile.empty() ? "" : directory.path() + '/' + profile});
  if (!run.latency_us.p99 && (plan.objective == "p99" || (plan.search && plan.search->constraints.p99))) {
    throw CannotMeasure("[load]", "'latencies.p99' is missing, and the plan judges by it",
                        "Give a selector for it, or --latency to wrk.");
  }
  run.repeat = repeat;
  run.profile = profile;
  step.directory = folder;
  step.runs.push_back(std::move(run));
  directory.save_progress();
}

void Runner::add_pair(const Task& base, const Task& head, bool interleaved) {
  Step& step = *head.step;
  const std::size_t number = step.pairs.size() + 1;
  if (head.recorded && plan.timing.frequency > 0)
    step.pair_directory = ResultDirectory::pair_directory_of(step);
  const Pairing pairing{.experiment = fmt::format("{}-{}", directory.results.fingerprint, step.position),
                        .pair = static_cast<std::int64_t>(number),
                        .schedule = interleaved ? Schedule::interleaved : Schedule::plain};
  const auto subject = [&](const Task& task, const char* side) {
    return Subject{
        task.knobs, task.step->name,
        step.pair_directory.empty() ? "" : directory.path() + '/' + step.pair_profile(side, number), pairing};
  };
  const std::array runs = bench_.pair({subject(base, "base"), subject(head, "head")}, interleaved);
  step.pairs.push_back({base.step->name, interleaved, side_of(runs[0]), side_of(runs[1])});
  directory.save_progress();
}

void Runner::fail(const Task& task, const Error& error) {
  throw_if_interrupted();
  const Problem& problem = error.problem();
  if (!task.may_fail || dynamic_cast<const CannotMeasure*>(&error) != nullptr) {
    throw Error("step " + task.step->name, Problem{problem.where, problem.what}.describe(),
                problem.remedy.empty()
                    ? fmt::format("The runs so far are kept. Run the plan again, or {} this step.",
                                  Setting::skipped_step)
                    : problem.remedy);
  }
  directory.clear(*task.step);
  task.step->status = "failed";
  task.step->reason = as_reason(error);
  directory.save_progress();
}

std::map<std::string, std::string> knob_texts(const Knobs& knobs) {
  Knobs known = cpu_counts();
  for (const std::string& name : built_in_names())
    known.try_emplace(name, Strings{fmt::format("{{{}}}", name)});
  std::map<std::string, std::string> texts;
  for (const auto& knob : knobs) texts[knob.first] = fill_in(knob_text(knobs, knob.first), known);
  return texts;
}

std::string as_reason(const Error& error) {
  const auto& [where, what, remedy] = error.problem();
  return Problem{where, what}.describe() + (remedy.empty() ? "" : ". " + remedy);
}

std::string describe_figures(double requests_per_second, double cpu_us_per_request) {
  return fmt::format("{} requests a second, {:.2f} µs of CPU each",
                     with_commas(std::llround(requests_per_second)), cpu_us_per_request);
}

}  // namespace flamewright::lab
