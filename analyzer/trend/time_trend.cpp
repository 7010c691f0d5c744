#include "analyzer/trend/time_trend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/diff/runs.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/trend/change_points.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostPoints = 300;
// Work can move between functions while the total stays, as on a server that is saturated.
constexpr std::size_t kFunctionsWatched = 12;

}  // namespace

TimeTrend::TimeTrend(std::size_t expected) : per_period_(expected / kMostPoints + 1) {}

void TimeTrend::add(const Profile& profile, const std::string& name) {
  const Metadata& metadata = profile.metadata();
  const Run run = describe_run(profile, name);
  if (metadata.start_time == 0 || metadata.duration <= 0)
    throw Error(name, "does not say when it was recorded",
                "A trend needs a history of checks, a store, or recordings.");
  if (added_ == 0) metric_ = run.metric;
  if (metric_.is_gauge() || !measure_alike(metric_, run.metric))
    throw Error(name,
                fmt::format("its {} can't be compared per second with the other profiles", run.metric.name),
                fmt::format("Choose one with {}.", Setting::metric));
  if (added_++ % per_period_ == 0) periods_.push_back({metadata.start_time});
  Period& period = periods_.back();
  period.seconds += static_cast<double>(metadata.duration) / kNanosPerSecond;
  period.total += run.sampled;
  const FunctionTable functions(profile);
  const std::vector<Cost> costs = function_costs(WeightedStacks(profile), functions);
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (costs[index].self > 0)
      period.self[std::string(functions.all()[index].name)] +=
          static_cast<double>(costs[index].self) * run.weight_per_value;
  }
}

FunctionChanges TimeTrend::functions_over(std::size_t begin, std::size_t end) const {
  FunctionChanges rates;
  for (const Period& period : std::span(periods_).subspan(begin, end - begin)) {
    for (const auto& [name, weight] : period.self)
      rates[name] += weight / period.seconds / static_cast<double>(end - begin);
  }
  return rates;
}

std::vector<std::vector<double>> TimeTrend::rates() const {
  const FunctionChanges overall = functions_over(0, periods_.size());
  std::vector<std::pair<std::string, double>> largest(overall.begin(), overall.end());
  std::ranges::sort(largest, std::greater(), [](const auto& it) { return it.second; });
  largest.resize(std::min(largest.size(), kFunctionsWatched));
  std::vector<std::vector<double>> series(largest.size() + 1);
  for (const Period& period : periods_) {
    series[0].push_back(period.total / period.seconds);
    for (std::size_t index = 0; index < largest.size(); ++index) {
      const auto found = period.self.find(largest[index].first);
      series[index + 1].push_back(found == period.self.end() ? 0 : found->second / period.seconds);
    }
  }
  return series;
}

Trend TimeTrend::finish(std::string name) const {
  Trend trend{std::move(name), metric_.unit == kNanosecondsUnit ? metric_.unit : std::string(metric_.noun()),
              "second"};
  const std::vector<std::vector<double>> series = rates();
  for (std::size_t at = 0; at < periods_.size(); ++at)
    trend.points.push_back({format_timestamp(periods_[at].start), {}, series[0][at]});
  for (const auto& [begin, split, end, creep] : find_shifts(series)) {
    // A creep is measured from its first quarter to its last.
    const std::size_t quarter = std::max<std::size_t>((end - begin) / 4, 2);
    const std::size_t until = creep ? begin + quarter : split, since = creep ? end - quarter : split;
    const std::span<const double> totals = series[0], before = totals.subspan(begin, until - begin),
                                  after = totals.subspan(since, end - since);
    // What starts from nothing is a share of what it becomes.
    const double level = moments_of(before).mean > 0 ? moments_of(before).mean : moments_of(after).mean;
    const Estimate change = welch_test(before, after).interval();
    FunctionChanges functions = functions_over(since, end);
    for (const auto& [function, rate] : functions_over(begin, until)) functions[function] -= rate;
    for (auto& function : functions) function.second *= 100 / level;
    trend.changes.push_back({creep, creep ? begin : split - 1, creep ? end - 1 : split,
                             Estimate::around(100 * change.value / level, 100 * change.margin() / level),
                             largest_changes(functions)});
  }
  trend.warnings.emplace_back("The cost is per second, so a change in traffic shows as a change too.");
  return trend;
}

}  // namespace flamewright
