#include "analyzer/query/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/base/time.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/query/heap.hpp"
#include "analyzer/query/waits.hpp"

namespace flamewright {
namespace {

// 36 years either way. Times beyond count as this, so that no sum of two overflows.
constexpr std::int64_t kFarthestTime = std::int64_t{1} << 60;

std::int64_t bounded_time(std::int64_t time) { return std::clamp(time, -kFarthestTime, kFarthestTime); }

// Adds `weight` evenly between two positions, which count slices and may lie outside them.
void spread_over(std::vector<float>& slices, double begin, double end, double weight) {
  const auto size = static_cast<double>(slices.size());
  if (end < 0 || begin >= size) return;
  if (end <= begin) {
    slices[static_cast<std::size_t>(begin)] += static_cast<float>(weight);
    return;
  }
  const auto last = static_cast<std::size_t>(std::ceil(std::min(end, size)));
  for (auto slice = static_cast<std::size_t>(std::max(begin, 0.0)); slice < last; ++slice) {
    const auto edge = static_cast<double>(slice);
    const double covered = std::min(end, edge + 1) - std::max(begin, edge);
    slices[slice] += static_cast<float>(weight * covered / (end - begin));
  }
}

MetricId activity_metric(const Profile& profile) {
  const auto heap = HeapMetrics::of(profile);
  return heap && profile.metric(profile.default_metric()).is_gauge() ? heap->alloc_space
                                                                     : profile.default_metric();
}

Track live_track(const Profile& profile, const HeapMetrics& heap, TimeRange range, std::size_t slices) {
  const std::vector<std::int64_t> levels = live_bytes(profile, heap, range, slices);
  Track track{.waiting = std::vector<float>(slices), .most_live_bytes = std::ranges::max(levels)};
  for (const std::int64_t level : levels)
    track.running.push_back(static_cast<float>(share_of(level, *track.most_live_bytes)));
  return track;
}

std::vector<ThreadId> busiest_threads(const Profile& profile, const Waits& waits) {
  std::vector<std::optional<std::int64_t>> running(profile.threads().size());
  const auto values = profile.row_values(activity_metric(profile));
  for (std::size_t row = 0; row < values.size(); ++row) {
    auto& weight = running[index_of(profile.row_threads()[row])];
    weight = weight.value_or(0) + (waits.holds(row) ? 0 : values[row]);
  }
  std::vector<ThreadId> threads;
  for (std::size_t index = 0; index < running.size(); ++index) {
    if (running[index]) threads.push_back(static_cast<ThreadId>(index));
  }
  std::ranges::stable_sort(threads, std::greater(), [&](ThreadId id) { return *running[index_of(id)]; });
  return threads;
}

// A `full` of 0 stands for the heaviest slice.
void normalise_tracks(std::vector<Track>& tracks, float full) {
  if (full == 0) {
    for (const Track& track : tracks)
      full = std::max({full, std::ranges::max(track.running), std::ranges::max(track.waiting)});
  }
  if (full == 0) return;
  for (Track& track : tracks) {
    for (float& level : track.running) level = std::min(level / full, 1.0F);
    for (float& level : track.waiting) level = std::min(level / full, 1.0F);
  }
}

std::int64_t heat_period(std::int64_t length) {
  constexpr std::int64_t kMostColumns = 600;
  if (length < 3 * kNanosPerSecond) return kNanosPerSecond / 10;
  std::int64_t period = kNanosPerSecond;
  while (length / period >= kMostColumns) period *= 10;
  return period;
}

}  // namespace

TimeRange time_span(const Profile& profile) {
  const Waits waits(profile);
  TimeRange span{0, std::max<std::int64_t>(bounded_time(profile.metadata().duration), 1)};
  const auto times = profile.row_times();
  for (std::size_t row = 0; row < times.size(); ++row) {
    const std::int64_t time = bounded_time(times[row]);
    span.begin = std::min(span.begin, time);
    span.end = std::max(span.end, time + std::max<std::int64_t>(bounded_time(waits.length(row)), 1));
  }
  return span;
}

std::vector<Track> thread_tracks(const Profile& profile, TimeRange range, std::size_t slices,
                                 std::size_t most_tracks) {
  if (slices == 0 || most_tracks == 0 || range.end <= range.begin) return {};
  const Waits waits(profile);
  std::vector<Track> tracks;
  std::vector<std::size_t> track_of(profile.threads().size());
  for (const ThreadId thread : busiest_threads(profile, waits)) {
    if (tracks.size() == most_tracks) {
      ++tracks.back().thread_count;
    } else {
      tracks.push_back({thread, 1, std::vector<float>(slices), std::vector<float>(slices)});
    }
    track_of[index_of(thread)] = tracks.size() - 1;
  }

  const Metric& metric = profile.metric(activity_metric(profile));
  const auto origin = static_cast<double>(range.begin);
  const double slice_nanos = (static_cast<double>(range.end) - origin) / static_cast<double>(slices);
  const double slices_per_value =
      to_real(1, metric) * static_cast<double>(nanoseconds_per(metric.unit).value_or(0)) / slice_nanos;
  const auto values = profile.row_values(activity_metric(profile));
  const auto times = profile.row_times();
  for (std::size_t row = 0; row < times.size(); ++row) {
    Track& track = tracks[track_of[index_of(profile.row_threads()[row])]];
    const double at = (static_cast<double>(times[row]) - origin) / slice_nanos;
    const auto value = static_cast<double>(values[row]);
    const double length = value * slices_per_value;
    // A wait starts at its row's time, and the running that a sample stands for ends there.
    if (waits.holds(row)) {
      spread_over(track.waiting, at, at + length, value);
    } else {
      spread_over(track.running, at - length, at, value);
    }
  }
  normalise_tracks(tracks, slices_per_value > 0 ? static_cast<float>(1 / slices_per_value) : 0);
  if (const auto heap = HeapMetrics::of(profile))
    tracks.insert(tracks.begin(), live_track(profile, *heap, range, slices));
  return tracks;
}

TimeRange HeatMap::range_of(std::size_t cell) const {
  const std::int64_t length = period / static_cast<std::int64_t>(kRows);
  const std::int64_t begin = origin + static_cast<std::int64_t>(cell) * length;
  return {begin, begin + length};
}

HeatMap heat_map(const Profile& profile) {
  const TimeRange span = time_span(profile);
  HeatMap map{.origin = span.begin, .period = heat_period(span.end - span.begin)};
  map.weights.resize(static_cast<std::size_t>((span.end - span.begin - 1) / map.period + 1) * HeatMap::kRows);
  const std::int64_t cell_length = map.range_of(0).end - map.origin;
  const Waits waits(profile);
  const auto values = profile.row_values(activity_metric(profile));
  const auto times = profile.row_times();
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (waits.holds(row)) continue;
    map.weights[static_cast<std::size_t>((bounded_time(times[row]) - map.origin) / cell_length)] +=
        values[row];
  }
  map.heaviest = std::ranges::max(map.weights);
  return map;
}

}  // namespace flamewright
