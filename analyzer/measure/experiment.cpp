#include "analyzer/measure/experiment.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <sched.h>

#include "analyzer/base/output.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/diff/comparer.hpp"
#include "analyzer/diff/gate.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/query/filter.hpp"

namespace flamewright {
namespace {

// Off-CPU runs only say where a wait is, so a few do, and one if they are long.
constexpr std::int64_t kMostWaitPairs = 3;
constexpr std::chrono::seconds kTimeForWaits{2};

// Runs left from another comparison would be taken for part of this one.
void require_empty_sides(const std::filesystem::path& directory) {
  for (const std::string_view side : kSideNames) {
    std::filesystem::create_directories(directory / side);
    if (!std::filesystem::is_empty(directory / side))
      throw Error(directory / side, "is not empty",
                  fmt::format("Remove it, or give {} another directory.", Setting::kept_runs));
  }
}

}  // namespace

Experiment::Experiment(Rig& rig, ExperimentPlan plan, std::filesystem::path directory)
    : rig_(rig),
      plan_(std::move(plan)),
      directory_(std::move(directory)),
      rule_(plan_),
      id_(fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()())) {
  require_empty_sides(directory_);
  rig_.set_mode(plan_.mode);
  if (!plan_.loop) {
    choose_schedule();
  } else if (loop_pairs_.emplace(rig_, *plan_.loop, plan_.interleave).is_interleaved()) {
    schedule_ = Schedule::interleaved;
  } else if (const auto& reason = loop_pairs_->reason_to_be_plain()) {
    fall_back(*reason);
  }
}

void Experiment::choose_schedule() {
  if (plan_.interleave && plan_.mode == "heap") {
    fall_back("interleaving does not make a count of bytes more exact");
  } else if (plan_.interleave && plan_.mode != "cpu") {
    fall_back(fmt::format("the {} mode measures waiting, which interleaving distorts", plan_.mode));
  }
  if (plan_.interleave && !plan_.work_file.empty())
    fall_back(fmt::format("both sides write the one {}", Setting::work_file));
  const bool wants_turns = plan_.interleave && schedule_ == Schedule::plain;
  PairOfRuns plain;
  for (std::int64_t round = 0; round < std::max<std::int64_t>(plan_.warm_ups, wants_turns ? 1 : 0); ++round)
    plain = record(Schedule::plain).runs;
  if (wants_turns) first_pair_ = try_turns(plain);
}

void Experiment::describe(Metadata& metadata, std::size_t side) const {
  metadata.commit = plan_.commits[side];
  if (!plan_.name.empty()) metadata.labels[kBenchmarkLabel] = plan_.name;
  if (plan_.loop) return;
  metadata.work_done = plan_.work;
  metadata.work_unit = plan_.work_unit;
  if (!plan_.work_file.empty()) {
    const bool read = absl::SimpleAtoi(try_read_file(plan_.work_file).value_or(""), &metadata.work_done);
    if (!read || metadata.work_done < 0) metadata.work_done = 0;
    if (metadata.work_done == 0 && plan_.options.basis == Basis::work) {
      throw Error(plan_.work_file, "does not hold a whole number above 0 after a run",
                  "Have each run write there how many units of work it did.");
    }
  } else if (plan_.work == 0 && plan_.options.basis.value_or(Basis::run) == Basis::run) {
    // So that `diff` on the kept profiles knows what `compare` does: each run is the same work.
    metadata.work_done = 1;
    metadata.work_unit = "run";
  }
}

// In turns, a failure is left in the run's status.
RecordedPair Experiment::record(Schedule schedule) {
  for (was_suspended();;) {
    const auto turn = schedule == Schedule::interleaved ? std::optional(turn_) : std::nullopt;
    // Virtual CPUs differ in speed, and the kernel keeps each side on the one that it last ran on.
    const std::optional<int> cpu = share_one_cpu_ ? std::optional(::sched_getcpu()) : std::nullopt;
    RecordedPair pair =
        loop_pairs_ ? loop_pairs_->record()
                    : rig_.record(plan_.commands, std::bind_front(&Experiment::describe, this), turn, cpu);
    for (std::size_t side = 0; loop_pairs_ && side < 2 && pair.profiles[side]; ++side)
      describe(pair.profiles[side]->metadata(), side);
    // After Ctrl-Z, one side has had a turn as long as the break.
    if (!was_suspended()) return pair;
  }
}

void Experiment::fall_back(const std::string& reason) {
  schedule_ = Schedule::fallback;
  fallback_note_ = fmt::format("Measured one side at a time, without interleaving, because {}.", reason);
  for (std::vector<std::string>& names : costs_) {
    for (const std::string& name : std::exchange(names, {})) std::filesystem::remove(directory_ / name);
  }
  rule_.forget_pairs();
}

// Chooses the schedule, and returns the first pair if that was recorded on the way. A first run is often
// unlike the rest, with cold caches, so a reason against turns must show twice.
std::optional<RecordedPair> Experiment::try_turns(PairOfRuns plain) {
  for (int attempt = 1;; ++attempt) {
    std::optional<std::string> reason = reason_to_avoid_turns(plain);
    if (!reason) {
      turn_ = turn_length(plain);
      share_one_cpu_ = fits_one_cpu(plain);
      RecordedPair pair = record(schedule_ = Schedule::interleaved);
      if (pair.profiles[0]) reason = distortion_by_turns(plain, pair.runs);
      if (!reason) return pair;
    }
    if (attempt == 2) {
      fall_back(*reason);
      return std::nullopt;
    }
    plain = record(Schedule::plain).runs;
  }
}

std::string Experiment::save(ProfileBuilder profile, std::size_t side, std::string_view subdirectory,
                             std::int64_t number) const {
  const auto name =
      std::filesystem::path(kSideNames[side]) / subdirectory / fmt::format("{:03}.pprof", number);
  std::filesystem::create_directories((directory_ / name).parent_path());
  OutputFile file(directory_ / name);
  save_profile(std::move(profile).build(), "pprof", file);
  file.commit();
  return name;
}

void Experiment::keep(RecordedPair pair, bool last) {
  Pairing pairing{id_, rule_.pairs() + 1, schedule_, rule_.next_look(Clock::now() - pair.start)};
  if (last && pairing.look == Look::interim) pairing.look = Look::last;
  for (std::size_t side = 0; side < 2; ++side) {
    Metadata& metadata = pair.profiles[side]->metadata();
    metadata.pairing = pairing;
    metadata.code_digests = rig_.digests.of(pair.profiles[side]->peek(), pair.profiles[1 - side]->peek());
    if (!fallback_note_.empty())
      metadata.notes.insert(metadata.notes.begin(), {"plain-runs", fallback_note_});
  }
  std::array<Run, 2> runs;
  MuteObserver mute;  // compare() reads them again
  for (std::size_t side = 0; side < 2; ++side) {
    const std::string& name =
        costs_[side].emplace_back(save(std::move(*pair.profiles[side]), side, {}, pairing.pair));
    runs[side] = describe_run(plan_.load(directory_ / name, mute), name);
  }
  rule_.add(std::move(runs[0]), std::move(runs[1]));
}

void Experiment::add_pair(bool last) {
  rig_.set_mode(plan_.mode);
  RecordedPair pair = first_pair_ ? *std::exchange(first_pair_, std::nullopt) : record(schedule_);
  if (pair.profiles[0]) return keep(std::move(pair), last);
  fall_back(
      fmt::format("the {} fails when both sides run at once, perhaps because they share a port or a file",
                  kSideNames[pair.runs[0].status != 0 ? 0 : 1]));
}

void Experiment::record_waits(Observer& observer) try {
  rig_.set_mode("off-cpu");
  const Clock::time_point deadline = Clock::now() + kTimeForWaits;
  for (std::int64_t number = 1; number <= kMostWaitPairs && Clock::now() < deadline; ++number) {
    RecordedPair pair = rig_.record(loop_pairs_ ? loop_pairs_->plain_commands() : plan_.commands,
                                    std::bind_front(&Experiment::describe, this));
    for (std::size_t side = 0; side < 2; ++side)
      waits_[side].push_back(save(std::move(*pair.profiles[side]), side, kWaitsDirectory, number));
  }
} catch (const Error& error) {
  if (was_interrupted()) throw;
  observer.warn(
      {{}, "the report can't show where the head waits: " + error.problem().what, error.problem().remedy});
}

Comparison Experiment::compare(const CompareOptions& options, Observer& observer) {
  if (plan_.mode == "cpu" && waits_longer(rule_.totals())) record_waits(observer);
  Comparer comparer(options);
  for (const Side side : {Side::base, Side::head}) {
    for (const std::string& name : costs_[index_of(side)])
      comparer.add(side, plan_.load(directory_ / name, observer), name);
    for (const std::string& name : waits_[index_of(side)])
      comparer.add_waits(side, fold_interpreter(load_profile(directory_ / name, {}, observer).profile), name);
  }
  return std::move(comparer).finish();
}

Comparison run_experiment(const ExperimentPlan& plan, const std::filesystem::path& directory,
                          Observer& observer) {
  constexpr std::uint64_t kSteps = 1'000;
  require_empty_sides(directory);
  observer.progress("Warming up", 0, kSteps);
  Rig rig(plan.mode, plan.frequency_hz);
  Experiment experiment(rig, plan, directory);
  for (const StoppingRule& rule = experiment.rule(); rule.wants_more(); experiment.add_pair())
    observer.progress("Recording", std::min(kSteps - 1, static_cast<std::uint64_t>(rule.progress() * kSteps)),
                      kSteps);
  observer.progress("Recording", kSteps, kSteps);
  return experiment.compare(plan.options, observer);
}

}  // namespace flamewright
