#include "analyzer/diff/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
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
        fmt::format("Use {}, or choose a metric that both have with {}.", Setting::by_share,
                    Setting::metric)};
  }
  for (const Run& run : runs.all) {
    if (basis != Basis::run && run.metric.is_gauge())
      return Problem{run.name, fmt::format("{} is a gauge, which has no rate", run.metric.name),
                     fmt::format("Use {} or {}.", Setting::by_run, Setting::by_share)};
    if (basis == Basis::second && run.metadata.duration <= 0)
      return Problem{run.name, "does not say how long it ran",
                     fmt::format("Use {} or {}.", Setting::by_run, Setting::by_share)};
    if (basis == Basis::work && run.metadata.work_done <= 0) {
      return Problem{run.name, "does not say how much work was done",
                     fmt::format("Record with {} or {}, or use {} or {}.", Setting::work, Setting::work_file,
                                 Setting::by_run, Setting::by_share)};
    }
    if (basis == Basis::work && run.metadata.work_unit != runs.all.front().metadata.work_unit) {
      return Problem{run.name, fmt::format("counts its work in another unit than {}", runs.all.front().name),
                     fmt::format("Use {} or {}.", Setting::by_run, Setting::by_share)};
    }
  }
  return std::nullopt;
}

}  // namespace

void add_to(Series& sum, const Series& added) {
  std::ranges::transform(sum, added, sum.begin(), std::plus());
}

Run describe_run(const Profile& profile, const std::string& name) {
  const MetricId id = profile.default_metric();
  const Metric& metric = profile.metric(id);
  const std::optional<ResourceUsage>& usage = profile.metadata().usage;
  Run run{
      .name = name,
      .metric = {.name = metric.name,
                 .unit = metric.unit,
                 .scale = metric.scale,
                 .aggregation = metric.aggregation},
      .metadata = profile.metadata(),
      .weight_per_value = to_real(1, metric) * static_cast<double>(nanoseconds_per(metric.unit).value_or(1)),
      .samples = metric.sample_count ? profile.total(*metric.sample_count) : infer_samples(profile),
      .exact = usage && usage->cpu_time > 0 && metric.name == "cpu" && metric.unit == kNanosecondsUnit,
      .complete = usage && usage->sampled == profile.total(id)};
  // The kernel's count gives the total, and the samples only divide it up.
  if (run.exact && usage->sampled > 0)
    run.weight_per_value *= static_cast<double>(usage->cpu_time) / static_cast<double>(usage->sampled);
  run.sampled = static_cast<double>(profile.total(id)) * run.weight_per_value;
  run.total = run.exact && run.complete ? static_cast<double>(usage->cpu_time) : run.sampled;
  if (run.samples == 0 && run.sampled > 0) run.samples.reset();
  if (nanoseconds_per(metric.unit)) {
    run.metric.unit = kNanosecondsUnit;
    run.metric.scale = 0;
  }
  return run;
}

std::optional<std::int64_t> count_samples(std::span<const Run> runs) {
  std::int64_t samples = 0;
  for (const Run& run : runs) {
    if (!run.samples) return std::nullopt;
    if (__builtin_add_overflow(samples, *run.samples, &samples))
      samples = std::numeric_limits<std::int64_t>::max();
  }
  return samples;
}

bool measure_alike(const Metric& one, const Metric& other) {
  // Formats have their own names for time, but cycles are not samples.
  return one.unit == other.unit && (one.unit == kNanosecondsUnit || one.name == other.name);
}

double Runs::sum(const Series& values, Side side) const {
  const auto own = part(values, side);
  return std::accumulate(own.begin(), own.end(), 0.0);
}

Series Runs::each(double Run::* field) const {
  Series values;
  for (const Run& run : all) values.push_back(run.*field);
  return values;
}

Basis Runs::choose_basis(const CompareOptions& options) const {
  std::optional<Basis> wanted = options.basis;
  if (!wanted && same_unit() && all.front().metric.is_gauge()) wanted = Basis::run;
  if (!wanted && options.slices) wanted = Basis::second;
  const auto obstacle = obstacle_to(wanted.value_or(Basis::work), *this);
  if (obstacle && wanted) throw Error(*obstacle);
  if (wanted || obstacle) return wanted.value_or(Basis::share);
  // `compare` stores that each run is the same work as one unit of it, called "run".
  const auto is_one_run = [](const Run& run) {
    return run.metadata.pairing && run.metadata.work_done == 1 && run.metadata.work_unit == "run";
  };
  return std::ranges::all_of(all, is_one_run) ? Basis::run : Basis::work;
}

Design Runs::design() const {
  Design design{.paired = size() == 2 * base_count,
                .exact = std::ranges::all_of(all, [](const Run& run) { return run.exact && run.complete; })};
  for (std::size_t run = 0; design.paired && run < base_count; ++run) {
    const std::optional<Pairing>& base = all[run].metadata.pairing;
    design.paired = base && base == all[base_count + run].metadata.pairing;
  }
  if (design.paired) {
    const auto number = [](const Run& run) { return run.metadata.pairing->pair; };
    const Pairing& latest = *std::ranges::max_element(all, {}, number)->metadata.pairing;
    design.schedule = latest.schedule;
    design.look = latest.look;
  }
  double elapsed = 0, parallel = 0;
  for (const Run& run : all) {
    elapsed += static_cast<double>(run.metadata.usage.value_or(ResourceUsage{}).elapsed);
    parallel += static_cast<double>(run.metadata.usage.value_or(ResourceUsage{}).parallel_time);
  }
  design.tuning_step = design.exact && std::ranges::all_of(all, [](const Run& run) {
                         return run.metadata.labels.contains(kTuningStepLabel);
                       });
  design.suite_size = suite_size;
  design.serial = parallel < kSerialOverlap * elapsed;
  return design;
}

Series Runs::exposures(Basis basis) const {
  Series exposures;
  const auto first_rate = static_cast<double>(all.front().metadata.frequency_hz);
  for (const Run& run : all) {
    const Metadata& metadata = run.metadata;
    double exposure = 1;
    if (basis == Basis::second) exposure = static_cast<double>(metadata.duration) / kNanosPerSecond;
    if (basis == Basis::work) exposure = static_cast<double>(metadata.work_done);
    // Lost samples were time spent too.
    if (!run.exact && metadata.counters && metadata.counters->kept > 0)
      exposure /=
          1 + static_cast<double>(metadata.counters->lost) / static_cast<double>(metadata.counters->kept);
    if (run.samples && run.sampled == static_cast<double>(*run.samples) && run.metric.unit == kCountUnit &&
        first_rate > 0 && metadata.frequency_hz > 0)
      exposure *= static_cast<double>(metadata.frequency_hz) / first_rate;
    exposures.push_back(exposure);
  }
  return exposures;
}

}  // namespace flamewright
