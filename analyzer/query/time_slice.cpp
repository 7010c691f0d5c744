#include "analyzer/query/time_slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

// The samples in some rows, and how many of them are inside the range.
struct SamplesInside {
  double all = 0;
  double inside = 0;

  void add(std::int64_t samples, bool is_inside) {
    all += static_cast<double>(samples);
    inside += is_inside ? static_cast<double>(samples) : 0;
  }
  std::int64_t part_of(std::int64_t count) const {
    return inside >= all ? count : std::llround(static_cast<double>(count) * inside / all);
  }
};

// For each stack, whether it has this marker.
std::vector<bool> stacks_under_marker(const Profile& profile, std::string_view marker) {
  const StackTree& tree = profile.stacks();
  std::vector<bool> marked(tree.size());
  const auto name = profile.strings().find(marker);
  for (std::size_t node = 1; name && node < tree.size(); ++node) {
    const auto stack = static_cast<StackId>(node);
    marked[node] = marked[index_of(tree.parent(stack))] || profile.frame(tree.frame(stack)).function == *name;
  }
  return marked;
}

}  // namespace

TimeSlice::TimeSlice(const Profile& profile, const TimeRange& range)
    : profile_(&profile), range_(range), origin_(std::max<std::int64_t>(range.begin, 0)), waits_(profile) {
  for (std::size_t index = 0; index < profile.metrics().size(); ++index) {
    if (profile.metrics()[index].is_gauge()) gauges_.push_back(static_cast<MetricId>(index));
  }
}

std::int64_t TimeSlice::wait_inside(std::size_t row) const {
  const std::int64_t start = profile_->row_times()[row];
  std::int64_t end = 0;
  if (__builtin_add_overflow(start, waits_.length(row), &end)) return 0;
  const std::int64_t first = std::max(start, range_.begin);
  const std::int64_t last = std::min(end, range_.end);
  return last > first ? last - first : 0;
}

bool TimeSlice::is_in_range(std::size_t row) const {
  return range_.holds(profile_->row_times()[row]) || wait_inside(row) > 0;
}

bool TimeSlice::holds(std::size_t row) const {
  return is_in_range(row) ||
         std::ranges::any_of(gauges_, [&](MetricId id) { return profile_->row_values(id)[row] > 0; });
}

std::int64_t TimeSlice::cut(std::size_t row, std::span<std::int64_t> values) const {
  if (!is_in_range(row)) {
    std::ranges::fill(values, 0);
    for (const MetricId id : gauges_) values[index_of(id)] = profile_->row_values(id)[row];
    return 0;
  }
  if (const std::int64_t wait = wait_inside(row); wait > 0) values[index_of(*waits_.length_metric())] = wait;
  return std::max(profile_->row_times()[row], range_.begin) - origin_;
}

SampleCounters TimeSlice::counters_inside(const SampleCounters& recorded) const {
  const std::vector<bool> is_truncated = stacks_under_marker(*profile_, kTruncatedMarker);
  const std::vector<bool> is_incomplete = stacks_under_marker(*profile_, kIncompleteMarker);
  SamplesInside kept;
  SamplesInside truncated;
  SamplesInside incomplete;
  for (std::size_t row = 0; row < profile_->row_count(); ++row) {
    // A row is of one event, and each event has its own count.
    std::int64_t samples = 1;
    for (const Metric& metric : profile_->metrics()) {
      if (metric.sample_count) samples = std::max(samples, profile_->row_values(*metric.sample_count)[row]);
    }
    const bool inside = is_in_range(row);
    const std::size_t stack = index_of(profile_->row_stacks()[row]);
    kept.add(samples, inside);
    if (is_truncated[stack]) truncated.add(samples, inside);
    if (is_incomplete[stack]) incomplete.add(samples, inside);
  }
  // perf's frame-pointer chains have no markers, and a lost sample has no time. Those are shared out evenly.
  SampleCounters counters = recorded;
  counters.kept = kept.part_of(recorded.kept);
  counters.truncated =
      std::min(counters.kept, (truncated.all > 0 ? truncated : kept).part_of(recorded.truncated));
  counters.incomplete = std::min(counters.kept - counters.truncated,
                                 (incomplete.all > 0 ? incomplete : kept).part_of(recorded.incomplete));
  counters.lost = kept.part_of(recorded.lost);
  return counters;
}

Metadata TimeSlice::metadata() const {
  const Metadata& recorded = profile_->metadata();
  Metadata metadata = recorded;
  metadata.duration = std::max(std::min(range_.end, recorded.duration), origin_) - origin_;
  // When in the run the work was done is not known.
  if (metadata.duration != recorded.duration) metadata.work_done = 0;
  if (recorded.start_time > 0 && __builtin_add_overflow(recorded.start_time, origin_, &metadata.start_time))
    metadata.start_time = 0;
  if (!gauges_.empty() && range_.end < recorded.duration) {
    metadata.notes.push_back(
        {"gauge-after-range",
         "Gauges, such as live bytes, were read at the end of the recording, after the chosen range."});
  }
  if (!recorded.counters) return metadata;
  metadata.counters = counters_inside(*recorded.counters);
  if (recorded.counters->lost > 0 && metadata.counters->kept != recorded.counters->kept) {
    metadata.notes.push_back(
        {"lost-samples-shared", fmt::format("The whole recording lost {}. Their times are unknown, so this "
                                            "time range is given a proportional share.",
                                            counted(recorded.counters->lost, "sample"))});
  }
  return metadata;
}

}  // namespace flamewright
