#include "analyzer/trend/commit_trend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/significance.hpp"

namespace flamewright {
namespace {

// Code layout alone moves a cost by about this many per cent.
constexpr double kLeastChange = 1;

// A sum of measurements: how often each is added or subtracted.
using Terms = std::map<const HistoryBenchmark*, int>;

Terms plus(Terms sum, const Terms& other, int sign = 1) {
  for (const auto& [measurement, times] : other) {
    sum[measurement] += sign * times;
    if (sum[measurement] == 0) sum.erase(measurement);
  }
  return sum;
}

// In logarithms. The measurements are independent, and one that two commits share cancels between them.
Contrast contrast_of(const Terms& terms) {
  double value = 0, variance = 0, welch = 0;
  for (const auto& [measurement, times] : terms) {
    const Contrast& percent = measurement->percent;
    const double own =
        std::pow(times * std::max(percent.standard_error, kResolution / 2) / (100 + percent.value), 2);
    value += times * std::log1p(percent.value / 100);
    variance += own;
    welch += own * own / percent.degrees_of_freedom;
  }
  return {value, std::sqrt(variance), welch > 0 ? variance * variance / welch : 0};
}

std::optional<TrendChange> change_of(const Terms& terms, double alpha, TrendChange change) {
  const Estimate logs = contrast_of(terms).interval(alpha);
  change.percent = {100 * std::expm1(logs.value), 100 * std::expm1(logs.low), 100 * std::expm1(logs.high)};
  if (!logs.excludes_zero() || std::abs(change.percent.value) < kLeastChange) return std::nullopt;
  FunctionChanges functions;
  for (const auto& [measurement, times] : terms) {
    for (const auto& [name, percent] : measurement->functions) functions[name] += times * percent;
  }
  std::erase_if(functions, [&](const auto& it) { return it.second * logs.value <= 0; });
  change.functions = largest_changes(functions);
  return change;
}

class Chain {
 public:
  void add(const HistoryEntry& entry, const HistoryBenchmark& measured) {
    if (levels_.empty()) {
      trend_ = {measured.name, "nanoseconds", measured.per};
      first_cost_ = measured.base_cost;
    }
    if (!places_.contains(entry.base.id)) {
      if (!levels_.empty()) gaps_.push_back(levels_.size());
      place(entry.base, levels_.empty() ? Terms() : levels_.back());
    }
    if (entry.head.id != entry.base.id)
      place(entry.head, plus(levels_[places_.at(entry.base.id)], {{&measured, 1}}));
  }

  // Half the error rate is for steps, and half for creep.
  Trend finish(std::size_t trends) && {
    const double alpha = kAlpha / 2 / static_cast<double>(trends);
    Terms rest;
    for (std::size_t at = 0; at < levels_.size(); ++at) {
      trend_.points[at].cost = first_cost_ * std::exp(contrast_of(levels_[at]).value);
      if (at == 0) continue;
      const Terms step = plus(levels_[at], levels_[at - 1], -1);
      if (const auto change =
              change_of(step, alpha / static_cast<double>(levels_.size() - 1), {false, at - 1, at})) {
        trend_.changes.push_back(*change);
      } else {
        rest = plus(std::move(rest), step);
      }
    }
    if (const auto creep = change_of(rest, alpha, {true, 0, levels_.size() - 1}); creep && levels_.size() > 2)
      trend_.changes.push_back(*creep);
    if (!gaps_.empty()) {
      trend_.warnings.push_back(fmt::format(
          "The history has {}, the first from {} to {}. No check covers a gap, so it is drawn flat, and a "
          "change within it is missed.",
          counted(std::ssize(gaps_), "gap"), trend_.points[gaps_[0] - 1].label.substr(0, kShortCommit),
          trend_.points[gaps_[0]].label.substr(0, kShortCommit)));
    }
    return std::move(trend_);
  }

 private:
  // A commit that is checked again keeps its place, and takes the later result.
  void place(const Commit& commit, Terms level) {
    const auto [known, is_new] = places_.try_emplace(commit.id, levels_.size());
    if (is_new) {
      trend_.points.push_back({commit.id, commit.subject});
      levels_.emplace_back();
    }
    levels_[known->second] = std::move(level);
  }

  Trend trend_;
  double first_cost_ = 0;
  std::vector<Terms> levels_;  // by point, against the first
  std::map<std::string, std::size_t> places_;
  std::vector<std::size_t> gaps_;
};

}  // namespace

std::vector<Trend> trends_of_history(const std::vector<HistoryEntry>& entries) {
  std::map<std::string, std::vector<std::pair<const HistoryEntry*, const HistoryBenchmark*>>> by_name;
  for (const HistoryEntry& entry : entries) {
    for (const HistoryBenchmark& benchmark : entry.benchmarks)
      by_name[benchmark.name].emplace_back(&entry, &benchmark);
  }
  std::vector<Trend> trends;
  for (const auto& [name, measurements] : by_name) {
    Chain chain;
    for (const auto& [entry, benchmark] : measurements) chain.add(*entry, *benchmark);
    trends.push_back(std::move(chain).finish(by_name.size()));
  }
  std::ranges::stable_sort(trends, std::greater(), [](const Trend& trend) {
    return std::pair(!trend.changes.empty(), trend.points.back().cost / trend.points.front().cost);
  });
  return trends;
}

}  // namespace flamewright
