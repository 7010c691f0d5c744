#include "analyzer/diff/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/base/error.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {
namespace {

// No sampler's period is shorter in nanoseconds, and few counts share so large a divisor by chance.
constexpr std::int64_t kLeastPeriod = 10'000;
// Among this many weights, no divisor is shared by chance.
constexpr std::size_t kManyWeights = 50;
// More than this in one run is cycles or nanoseconds.
constexpr std::int64_t kMostSamples = 50'000'000;

// For weights that come without counts, as in folded stacks.
std::optional<std::int64_t> infer_samples(const Profile& profile) {
  const Metric& metric = profile.metric(profile.default_metric());
  const auto values = profile.row_values(profile.default_metric());
  const std::int64_t total = profile.total(profile.default_metric());
  const bool timed = nanoseconds_per(metric.unit).has_value();
  if (total == 0 || (!timed && metric.unit != kCountUnit)) return std::nullopt;

  std::int64_t period = 0;
  for (auto value = values.begin(); value != values.end() && period != 1; ++value)
    period = std::gcd(period, *value);
  const bool plain_counts = !timed && metric.scale == 0 && total <= kMostSamples;
  // A sampler leaves some stack with a single sample, so a divisor that is no stack's weight is doubtful.
  const bool seen = std::ranges::find(values, period) != values.end();
  const bool periodic = values.size() >= kManyWeights || (seen && period >= kLeastPeriod);
  if (period > 1 && periodic && total / period <= kMostSamples) return total / period;
  return plain_counts ? std::optional(total) : std::nullopt;
}

std::string describe_metric(const Metric& metric) { return fmt::format("{} ({})", metric.name, metric.unit); }

// Why `basis` can't be used, if it can't.
std::optional<Problem> obstacle_to(Basis basis, const Runs& runs) {
  if (basis == Basis::share) return std::nullopt;
  if (!runs.same_unit()) {
    return Problem{
        {},
        fmt::format("the base measures {} and the head {}, so only shares can be compared",
                    describe_metric(runs.all.front().metric), describe_metric(runs.all.back().metric)),
        "Use --by share, or choose a metric that both have with --metric."};
  }
  for (const Run& run : runs.all) {
    if (basis == Basis::second && run.facts.duration <= 0)
      return Problem{run.name, "does not say how long it ran", "Use --by run or --by share."};
    if (basis == Basis::work && run.facts.work_done <= 0) {
      return Problem{run.name, "does not say how much work was done",
                     "Record with --work or --work-file, or use --by run or --by share."};
    }
    if (basis == Basis::work && run.facts.work_unit != runs.all.front().facts.work_unit) {
      return Problem{run.name, fmt::format("counts its work in another unit than {}", runs.all.front().name),
                     "Use --by run or --by share."};
    }
  }
  return std::nullopt;
}

}  // namespace

double weight_per_value(const Profile& profile) {
  const Metric& metric = profile.metric(profile.default_metric());
  return to_real(1, metric) * static_cast<double>(nanoseconds_per(metric.unit).value_or(1));
}

Run describe_run(const Profile& profile, const std::string& name) {
  const MetricId id = profile.default_metric();
  const Metric& metric = profile.metric(id);
  Run run{.name = name,
          .metric = {.name = metric.name, .unit = metric.unit, .scale = metric.scale},
          .facts = profile.facts(),
          .total = static_cast<double>(profile.total(id)) * weight_per_value(profile),
          .samples = metric.sample_count ? profile.total(*metric.sample_count) : infer_samples(profile)};
  if (run.samples == 0) run.samples.reset();
  if (nanoseconds_per(metric.unit)) run.metric = {.name = metric.name, .unit = std::string(kNanosecondsUnit)};
  return run;
}

bool measure_alike(const Metric& one, const Metric& other) {
  // Formats have their own names for time, but cycles are not samples.
  return one.unit == other.unit && (one.unit == kNanosecondsUnit || one.name == other.name);
}

double Runs::sum(const Series& values, Side side) const {
  const auto own = part(values, side);
  return std::accumulate(own.begin(), own.end(), 0.0);
}

Series Runs::totals() const {
  Series totals;
  for (const Run& run : all) totals.push_back(run.total);
  return totals;
}

Basis Runs::choose_basis(std::optional<Basis> wanted) const {
  const auto obstacle = obstacle_to(wanted.value_or(Basis::work), *this);
  if (obstacle && wanted) throw Error(*obstacle);
  return obstacle ? Basis::share : wanted.value_or(Basis::work);
}

Series Runs::exposures(Basis basis) const {
  Series exposures;
  const auto first_rate = static_cast<double>(all.front().facts.frequency_hz);
  for (const Run& run : all) {
    const RunFacts& facts = run.facts;
    double exposure = 1;
    if (basis == Basis::second) exposure = static_cast<double>(facts.duration) / kNanosPerSecond;
    if (basis == Basis::work) exposure = static_cast<double>(facts.work_done);
    // Lost samples were time spent too.
    if (facts.account && facts.account->kept > 0)
      exposure /= 1 + static_cast<double>(facts.account->lost) / static_cast<double>(facts.account->kept);
    if (run.weight_per_sample() == 1 && first_rate > 0 && facts.frequency_hz > 0)
      exposure *= static_cast<double>(facts.frequency_hz) / first_rate;
    exposures.push_back(exposure);
  }
  return exposures;
}

}  // namespace flamewright
