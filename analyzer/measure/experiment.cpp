#include "analyzer/measure/experiment.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <sched.h>

#include <csignal>

#include "analyzer/base/output.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/diff/comparer.hpp"
#include "analyzer/diff/gate.hpp"
#include "analyzer/formats/save.hpp"
#include "analyzer/measure/code_digests.hpp"
#include "analyzer/measure/distortion.hpp"
#include "analyzer/measure/run_profile.hpp"
#include "analyzer/measure/standing_recorder.hpp"
#include "analyzer/measure/stopping_rule.hpp"
#include "analyzer/recorder/heap_channel.hpp"

namespace flamewright {
namespace {

// Off-CPU runs only say where a wait is, so a few do, and one if they are long.
constexpr std::int64_t kMostWaitPairs = 3;
constexpr std::chrono::seconds kTimeForWaits{2};

volatile std::sig_atomic_t interrupted = 0;
volatile std::sig_atomic_t was_suspended = 0;

class SignalHandlers {
 public:
  SignalHandlers() {
    interrupted = 0;
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
    std::signal(SIGCONT, [](int) { was_suspended = 1; });
  }
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;
  ~SignalHandlers() {
    for (const int signal : {SIGINT, SIGTERM, SIGCONT}) std::signal(signal, SIG_DFL);
  }
};

struct RecordedPair {
  PairOfRuns runs;
  std::array<std::optional<ProfileBuilder>, 2> profiles;
  Clock::time_point start = Clock::now();
};

class Experiment {
 public:
  Experiment(const ExperimentPlan& plan, std::filesystem::path directory, Observer& observer)
      : plan_(plan),
        directory_(std::move(directory)),
        observer_(observer),
        commands_{MeasuredCommand(plan.commands[0], environment_of(0)),
                  MeasuredCommand(plan.commands[1], environment_of(1))},
        rule_(plan),
        id_(fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()())) {}

  RecordedRuns run() &&;

 private:
  std::vector<std::string> environment_of(std::size_t side);
  void start_recorders(const std::string& mode);
  void prepare(std::size_t side, std::optional<int> cpu = {});
  void collect(std::size_t side, RecordedPair& pair);
  void describe_work(Metadata& metadata) const;
  RecordedPair record(Schedule schedule);
  std::optional<RecordedPair> try_turns(PairOfRuns plain);
  void fall_back(const std::string& reason);
  std::string save(ProfileBuilder profile, std::size_t side, std::string_view subdirectory,
                   std::int64_t number) const;
  void keep(RecordedPair pair);
  void record_waits();

  const ExperimentPlan& plan_;
  std::filesystem::path directory_;
  Observer& observer_;
  std::array<std::optional<HeapChannel>, 2> heap_channels_;
  std::array<MeasuredCommand, 2> commands_;
  SignalHandlers handlers_;
  StoppingRule rule_;
  std::string id_;
  std::array<std::optional<StandingRecorder>, 2> recorders_;
  Scheduler scheduler_{[] {
    if (interrupted != 0) throw Error({}, "interrupted before all runs were recorded");
  }};
  Schedule schedule_ = Schedule::plain;
  Clock::duration turn_{};
  bool share_one_cpu_ = false;
  std::string fallback_note_;
  CodeDigests digests_;
  RecordedRuns saved_;
};

std::vector<std::string> Experiment::environment_of(std::size_t side) {
  return plan_.mode == "heap" ? heap_channels_[side].emplace().environment() : std::vector<std::string>();
}

void Experiment::start_recorders(const std::string& mode) {
  for (std::size_t side = 0; side < 2; ++side) {
    RecorderCommand recorder{.mode = mode, .frequency_hz = plan_.frequency_hz};
    // Its time is not measured, so a run can afford many more samples than usual.
    if (heap_channels_[side])
      recorder.flags = {fmt::format("--heap-channel={}", heap_channels_[side]->id()),
                        "--heap-interval=16384"};
    std::vector<std::vector<std::string>> targets;
    if (const OwnedCgroup* cgroup = commands_[side].cgroup())
      targets.push_back({"--cgroup=" + cgroup->path().string()});
    targets.push_back({fmt::format("--pid={}", commands_[side].supervisor().pid())});
    recorders_[side].emplace(recorder, targets);
  }
}

void Experiment::prepare(std::size_t side, std::optional<int> cpu) {
  commands_[side].prepare(cpu);
  recorders_[side]->discard();
}

void Experiment::describe_work(Metadata& metadata) const {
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

void Experiment::collect(std::size_t side, RecordedPair& pair) {
  Metadata& metadata = pair.profiles[side]
                           .emplace(profile_of_run(recorders_[side]->cut(), commands_[side], pair.runs[side]))
                           .metadata();
  metadata.commit = plan_.commits[side];
  describe_work(metadata);
}

// In turns, a failure is left in the run's status. Alone, it is an Error.
RecordedPair Experiment::record(Schedule schedule) {
  for (;;) {
    was_suspended = 0;
    RecordedPair pair;
    if (schedule == Schedule::interleaved) {
      const std::size_t first = scheduler_.toss();
      // Virtual CPUs differ in speed, and the kernel keeps each side on the one that it last ran on.
      const std::optional<int> cpu = share_one_cpu_ ? std::optional(::sched_getcpu()) : std::nullopt;
      for (const std::size_t side : {first, 1 - first}) prepare(side, cpu);
      pair.runs = scheduler_.run_in_turns({&commands_[0], &commands_[1]}, turn_);
      if (pair.runs[0].status != 0 || pair.runs[1].status != 0) return pair;
      for (const std::size_t side : {0, 1}) collect(side, pair);
    } else {
      // The order is drawn anew, so that a drifting machine favours neither.
      const std::size_t first = scheduler_.toss();
      for (const std::size_t side : {first, 1 - first}) {
        prepare(side);
        pair.runs[side] = scheduler_.run_alone(commands_[side]);
        if (const int status = pair.runs[side].status; status != 0) {
          const std::string said = commands_[side].last_errors();
          throw Error(plan_.commands[side], fmt::format("it ended with status {}", status),
                      said.empty() ? "A run that fails can't be compared. Make it exit with 0." : said);
        }
        collect(side, pair);
      }
    }
    // After Ctrl-Z, one side has had a turn as long as the break.
    if (was_suspended == 0) return pair;
  }
}

void Experiment::fall_back(const std::string& reason) {
  schedule_ = Schedule::fallback;
  fallback_note_ = fmt::format("Measured in plain runs, one side at a time, because {}.", reason);
  for (std::vector<std::string>& names : saved_.costs) {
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

void Experiment::keep(RecordedPair pair) {
  const Pairing pairing{id_, rule_.pairs() + 1, schedule_, rule_.next_look(Clock::now() - pair.start)};
  for (std::size_t side = 0; side < 2; ++side) {
    Metadata& metadata = pair.profiles[side]->metadata();
    metadata.pairing = pairing;
    metadata.code_digests = digests_.of(pair.profiles[side]->peek(), pair.profiles[1 - side]->peek());
    if (!fallback_note_.empty())
      metadata.notes.insert(metadata.notes.begin(), {"plain-runs", fallback_note_});
  }
  std::array<Run, 2> runs;
  for (std::size_t side = 0; side < 2; ++side) {
    const std::string& name =
        saved_.costs[side].emplace_back(save(std::move(*pair.profiles[side]), side, {}, pairing.pair));
    runs[side] = describe_run(plan_.load(directory_ / name), name);
  }
  rule_.add(std::move(runs[0]), std::move(runs[1]));
}

void Experiment::record_waits() try {
  start_recorders("off-cpu");
  const Clock::time_point deadline = Clock::now() + kTimeForWaits;
  for (std::int64_t number = 1; number <= kMostWaitPairs && Clock::now() < deadline; ++number) {
    RecordedPair pair = record(Schedule::plain);
    for (std::size_t side = 0; side < 2; ++side)
      saved_.waits[side].push_back(save(std::move(*pair.profiles[side]), side, kWaitsDirectory, number));
  }
} catch (const Error& error) {
  if (interrupted != 0) throw;
  observer_.warn(
      {{}, "the report can't show where the head waits: " + error.problem().what, error.problem().remedy});
}

RecordedRuns Experiment::run() && {
  constexpr std::uint64_t kSteps = 1'000;
  observer_.progress("Warming up", 0, kSteps);
  start_recorders(plan_.mode);
  if (plan_.interleave && plan_.mode == "heap") {
    fall_back("turns make no count of bytes more exact");
  } else if (plan_.interleave && plan_.mode != "cpu") {
    fall_back(fmt::format("--mode {} measures waiting, which turns distort", plan_.mode));
  }
  if (plan_.interleave && !plan_.work_file.empty()) fall_back("both sides write the one --work-file");
  const bool wants_turns = plan_.interleave && schedule_ == Schedule::plain;
  PairOfRuns plain;
  for (std::int64_t round = 0; round < std::max<std::int64_t>(plan_.warm_ups, wants_turns ? 1 : 0); ++round)
    plain = record(Schedule::plain).runs;

  std::optional<RecordedPair> first = wants_turns ? try_turns(plain) : std::nullopt;
  while (rule_.wants_more()) {
    observer_.progress("Recording",
                       std::min(kSteps - 1, static_cast<std::uint64_t>(rule_.progress() * kSteps)), kSteps);
    RecordedPair pair = first ? *std::exchange(first, std::nullopt) : record(schedule_);
    if (pair.profiles[0]) {
      keep(std::move(pair));
    } else {
      fall_back(
          fmt::format("the {} fails when both sides exist at once, as they do on sharing a port or a file",
                      kSideNames[pair.runs[0].status != 0 ? 0 : 1]));
    }
  }
  if (plan_.mode == "cpu" && waits_longer(rule_.totals())) record_waits();
  observer_.progress("Recording", kSteps, kSteps);
  return std::move(saved_);
}

}  // namespace

RecordedRuns run_experiment(const ExperimentPlan& plan, const std::filesystem::path& directory,
                            Observer& observer) {
  // Runs left from another comparison would be taken for part of this one.
  for (const std::string_view side : kSideNames) {
    std::filesystem::create_directories(directory / side);
    if (!std::filesystem::is_empty(directory / side))
      throw Error(directory / side, "is not empty", "Remove it, or give --keep another directory.");
  }
  return Experiment(plan, directory, observer).run();
}

}  // namespace flamewright
