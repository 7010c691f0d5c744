#include "analyzer/suite/bisect.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/measure/experiment.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kTimePerStep{30};
constexpr std::int64_t kPairsToJudge = 5;

class Bisector {
 public:
  Bisector(Workspace& workspace, const BenchmarkResult& regression, const Checkout& base, Observer& observer)
      : workspace_(workspace),
        base_(base),
        observer_(observer),
        criterion_(regression.criterion()),
        size_(change_by(regression.comparison->totals, criterion_).percent.value),
        result_{regression.name} {}

  Bisection run() && {
    const Repository& repository = workspace_.repository;
    Strings good{workspace_.base.id};
    std::string bad = workspace_.head.id;
    if (workspace_.modified && (bad == good[0] || is_bad(bad) == false)) return std::move(result_);
    for (;;) {
      const Strings left = repository.between(good, bad);
      const auto next = std::ranges::find_if(left, [&](const std::string& id) {
        return id != bad && std::ranges::count(result_.skipped, id, &Commit::id) == 0;
      });
      if (next == left.end()) {
        for (const std::string& id : left) result_.suspects.push_back(repository.commit(id));
        break;
      }
      if (const std::optional<bool> verdict = is_bad(*next)) (*verdict ? bad : good.emplace_back()) = *next;
    }
    std::ranges::sort(result_.suspects, {}, &Commit::generation);
    if (result_.suspects.size() == 1) confirm(bad);
    return std::move(result_);
  }

 private:
  // Null when it does not build, or lacks the benchmark.
  const Checkout* built(const Commit& commit) {
    if (commit.id == base_.commit) return &base_;
    if (const auto known = checkouts_.find(commit.id); known != checkouts_.end()) return &known->second;
    const std::string name = fmt::format("{:04}", ++builds_);
    try {
      Checkout checkout = workspace_.build_commit(commit, name);
      if (checkout.find(result_.benchmark) != nullptr) return &(checkouts_[commit.id] = std::move(checkout));
    } catch (const Error&) {
      stop_if_interrupted();
    }
    fs::remove_all(workspace_.scratch.path() / name);
    return nullptr;
  }

  // Until the interval rules out either no change or the whole regression, and the estimate is nearer the
  // other. Null when a side fails.
  std::unique_ptr<Experiment> measure(const Checkout* before, const Checkout* after, bool& decided) try {
    if (before == nullptr || after == nullptr) return nullptr;
    ExperimentPlan plan = workspace_.plan(result_.benchmark, *before, *after, 1);
    plan.runs = 0;
    auto experiment = std::make_unique<Experiment>(
        workspace_.rig, plan, workspace_.scratch.path() / fmt::format("step-{}", ++experiments_));
    const Clock::time_point deadline = Clock::now() + kTimePerStep;
    const StoppingRule& rule = experiment->rule();
    for (decided = false; !decided && (rule.pairs() < kPairsToJudge ||
                                       (Clock::now() < deadline && rule.pairs() < kMostPairs));) {
      experiment->add_pair();
      if (rule.pairs() < kPairsToJudge) continue;
      const Estimate percent = change_by(rule.totals(), criterion_).percent;
      decided = percent.value > size_ / 2 ? percent.low > 0 : percent.high < size_;
    }
    return experiment;
  } catch (const CommandFailed&) {
    return nullptr;
  }

  // Empty when it can't be measured.
  std::optional<bool> is_bad(const std::string& id) {
    const Commit commit = workspace_.repository.commit(id);
    bool decided = false;
    const std::unique_ptr<Experiment> experiment = measure(&base_, built(commit), decided);
    const auto say = [&](std::string_view outcome) {
      workspace_.options.on_progress(
          fmt::format("Bisecting: {} {}: {}", id.substr(0, kShortCommit), commit.subject, outcome));
    };
    if (!experiment) {
      say("skipped, since it does not build or run");
      result_.skipped.push_back(commit);
      return std::nullopt;
    }
    const double percent = change_by(experiment->rule().totals(), criterion_).percent.value;
    const bool bad = percent > size_ / 2;
    ++result_.steps;
    if (!decided) ++result_.doubtful_steps;
    say(fmt::format("{:+.1f}%, {}{}", percent, decided ? "" : "probably ", bad ? "bad" : "good"));
    // Only the latest of each kind can be needed again, and builds are large.
    if (const auto older = checkouts_.extract(std::exchange(latest_[bad ? 1 : 0], id)))
      fs::remove_all(older.mapped().root);
    return bad;
  }

  // One wrong step would name the wrong commit, so the answer is tested on its own.
  void confirm(const std::string& id) {
    const Repository& repository = workspace_.repository;
    const Checkout* parent = built(repository.commit(id + '^'));
    bool decided = false;
    if (const auto experiment = measure(parent, built(repository.commit(id)), decided))
      result_.confirmation = experiment->compare({.suite_size = 1}, observer_);
  }

  Workspace& workspace_;
  const Checkout& base_;
  Observer& observer_;
  const Criterion criterion_;
  const double size_;  // of the regression, in per cent
  Bisection result_;
  std::map<std::string, Checkout> checkouts_;
  std::array<std::string, 2> latest_;  // good and bad
  int builds_ = 0, experiments_ = 0;
};

}  // namespace

Bisection bisect(Workspace& workspace, const BenchmarkResult& regression, const Checkout& base,
                 Observer& observer) {
  return Bisector(workspace, regression, base, observer).run();
}

}  // namespace flamewright::suite
