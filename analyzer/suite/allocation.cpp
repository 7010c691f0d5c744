#include "analyzer/suite/allocation.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "analyzer/measure/experiment.hpp"

namespace flamewright::suite {
namespace {

using namespace std::chrono_literals;

constexpr auto kLeastTime = 60s;
constexpr auto kTimePerBenchmark = 2'600ms;
// The least that gives an interval, and what a slow benchmark gets unless the user sets the time.
constexpr std::int64_t kLeastPairs = 2, kLeastPairsByDefault = 5;

struct Contender {
  BenchmarkResult result;
  std::unique_ptr<Experiment> experiment;  // null once it has failed
  Clock::duration spent{}, last_pair{};
  bool undecided = true;

  std::int64_t pairs() const { return experiment->rule().pairs(); }
};

// "BM_sort/8" -> "007-BM_sort_8"
std::string directory_name(std::size_t index, std::string name) {
  constexpr std::size_t kLongest = 80;
  RE2::GlobalReplace(&name, R"([^\w.-]+)", "_");
  return fmt::format("{:03}-{}", index + 1, name.substr(0, kLongest));
}

class Allocation {
 public:
  Allocation(Workspace& workspace, std::size_t count, Observer& observer)
      : workspace_(workspace), observer_(observer) {
    const std::int64_t given = workspace.file.max_time;
    time_ = given != 0 ? Clock::duration(given)
                       : std::max<Clock::duration>(kLeastTime, kTimePerBenchmark * count);
    least_pairs_ = given != 0 ? kLeastPairs : kLeastPairsByDefault;
  }

  void enter(const ExperimentPlan& plan) {
    const std::string& keep = workspace_.options.keep;
    const auto directory =
        (keep.empty() ? workspace_.scratch.path() / "profiles" : std::filesystem::path(keep)) /
        directory_name(contenders_.size(), plan.name);
    Contender& contender = contenders_.emplace_back(Contender{{plan.name}});
    if (!keep.empty()) contender.result.directory = directory.filename();
    attempt(contender,
            [&] { contender.experiment = std::make_unique<Experiment>(workspace_.rig, plan, directory); });
    if (contender.undecided) add_pair(contender, false);
  }

  // The number of pairs at the last look depends on no result of that benchmark, which keeps its test valid.
  void share_time() {
    const bool timed = workspace_.options.runs == 0;
    for (;;) {
      Contender* next = nullptr;
      Clock::duration last_round{};
      for (Contender& contender : contenders_) {
        if (!contender.undecided) continue;
        last_round += contender.last_pair * std::max<std::int64_t>(1, least_pairs_ - contender.pairs());
        if (next == nullptr || contender.spent < next->spent) next = &contender;
      }
      if (next == nullptr) return;
      if (timed && Clock::now() + last_round + next->last_pair > start_ + time_) break;
      add_pair(*next, false);
    }
    for (Contender& contender : contenders_) {
      while (contender.undecided) add_pair(contender, contender.pairs() + 1 >= least_pairs_);
    }
  }

  std::vector<BenchmarkResult> finish(const CompareOptions& options) && {
    observer_.progress("Measuring", 1, 1);
    std::vector<BenchmarkResult> results;
    for (Contender& contender : contenders_) {
      if (contender.experiment)
        contender.result.comparison = contender.experiment->compare(options, observer_);
      results.push_back(std::move(contender.result));
    }
    return results;
  }

 private:
  template <class Work>
  void attempt(Contender& contender, const Work& work) {
    constexpr std::int64_t kSteps = 1'000;
    observer_.progress("Measuring " + contender.result.name,
                       std::min(kSteps - 1, kSteps * (Clock::now() - start_) / time_), kSteps);
    try {
      work();
    } catch (const CommandFailed& failure) {
      contender.result.status = failure.side == 0 ? BenchmarkStatus::failed_in_base : BenchmarkStatus::failed;
      contender.result.failure = Problem{{}, failure.problem().what, failure.problem().remedy}.describe();
      contender.experiment.reset();
      contender.undecided = false;
    }
  }

  void add_pair(Contender& contender, bool last) {
    const Clock::time_point start = Clock::now();
    attempt(contender, [&] {
      contender.experiment->add_pair(last);
      contender.undecided = contender.experiment->rule().wants_more();
    });
    contender.spent += contender.last_pair = Clock::now() - start;
  }

  Workspace& workspace_;
  Observer& observer_;
  Clock::time_point start_ = Clock::now();
  Clock::duration time_{};
  std::int64_t least_pairs_ = 0;
  std::vector<Contender> contenders_;
};

}  // namespace

std::vector<BenchmarkResult> measure_suite(Workspace& workspace, const Strings& names, const Checkout& base,
                                           const Checkout& head, Observer& observer) {
  Allocation allocation(workspace, names.size(), observer);
  for (const std::string& name : names) allocation.enter(workspace.plan(name, base, head, names.size()));
  allocation.share_time();
  return std::move(allocation).finish(workspace.compare_options(names.size()));
}

}  // namespace flamewright::suite
