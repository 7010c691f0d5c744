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

// Where rows lie in a range of time, counted in its slices.
class RowPlaces {
 public:
  RowPlaces(const Profile& profile, TimeRange range, std::size_t slices)
      : waits(profile),
        values(profile.row_values(activity_metric(profile))),
        times_(profile.row_times()),
        origin_(static_cast<double>(range.begin)),
        slice_nanos_((static_cast<double>(range.end) - origin_) / static_cast<double>(slices)) {
    const Metric& metric = profile.metric(activity_metric(profile));
    slices_per_value =
        to_real(1, metric) * static_cast<double>(nanoseconds_per(metric.unit).value_or(0)) / slice_nanos_;
  }

  std::size_t size() const { return times_.size(); }
  // A wait starts at its row's time, and the running that a sample stands for ends there.
  std::pair<double, double> operator[](std::size_t row) const {
    const double at = (static_cast<double>(times_[row]) - origin_) / slice_nanos_;
    const double length = static_cast<double>(values[row]) * slices_per_value;
    return waits.holds(row) ? std::pair(at, at + length) : std::pair(at - length, at);
  }

  const Waits waits;
  const std::span<const std::int64_t> values;
  double slices_per_value = 0;  // 0 when the values are not time

 private:
  std::span<const std::int64_t> times_;
  double origin_;
  double slice_nanos_;
};

// The first of `count` slices that the positions touch, and the one after the last.
std::pair<std::size_t, std::size_t> slices_between(double begin, double end, std::size_t count) {
  const auto bounded = [&](double position) {
    return static_cast<std::size_t>(std::clamp(position, 0.0, static_cast<double>(count)));
  };
  return {bounded(std::floor(begin)), bounded(std::max(std::ceil(end), std::floor(begin) + 1))};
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
                                 std::size_t most_tracks, const TrackOptions& options) {
  if (slices == 0 || most_tracks == 0 || range.end <= range.begin) return {};
  const RowPlaces places(profile, range, slices);
  std::vector<Track> tracks;
  std::vector<std::size_t> track_of(profile.threads().size());
  for (const ThreadId thread : busiest_threads(profile, places.waits)) {
    if (tracks.size() == most_tracks) {
      ++tracks.back().thread_count;
    } else {
      tracks.push_back(
          {thread, 1, std::vector<float>(slices), std::vector<float>(slices), std::vector<bool>(slices)});
    }
    track_of[index_of(thread)] = tracks.size() - 1;
  }

  std::vector<std::pair<std::size_t, std::size_t>> lives(tracks.size(), {slices, 0});
  for (std::size_t row = 0; row < places.size(); ++row) {
    const std::size_t index = track_of[index_of(profile.row_threads()[row])];
    Track& track = tracks[index];
    const auto [begin, end] = places[row];
    spread_over(places.waits.holds(row) ? track.waiting : track.running, begin, end,
                static_cast<double>(places.values[row]));
    const auto [first, last] = slices_between(begin, end, slices);
    lives[index] = {std::min(lives[index].first, first), std::max(lives[index].second, last)};
    if (options.marked_stacks.empty() || !options.marked_stacks[index_of(profile.row_stacks()[row])] ||
        places.values[row] == 0)
      continue;
    for (std::size_t slice = first; slice < last; ++slice) track.marked[slice] = true;
  }
  normalise_tracks(tracks, places.slices_per_value > 0 ? static_cast<float>(1 / places.slices_per_value) : 0);
  for (std::size_t index = 0;
       options.waits_unless_running && places.slices_per_value > 0 && index < tracks.size(); ++index) {
    Track& track = tracks[index];
    for (std::size_t slice = lives[index].first; track.thread_count == 1 && slice < lives[index].second;
         ++slice)
      track.waiting[slice] = 1 - track.running[slice];
  }
  if (const auto heap = HeapMetrics::of(profile))
    tracks.insert(tracks.begin(), live_track(profile, *heap, range, slices));
  return tracks;
}

std::vector<StackId> stacks_over_time(const Profile& profile, ThreadId thread, TimeRange range,
                                      std::size_t slices) {
  std::vector<StackId> stacks(slices, StackId::root);
  if (slices == 0 || range.end <= range.begin) return stacks;
  const RowPlaces places(profile, range, slices);
  std::vector<std::size_t> rows;
  std::vector<double> gaps;
  for (std::size_t row = 0; row < places.size(); ++row) {
    if (profile.row_threads()[row] == thread && places.values[row] != 0) rows.push_back(row);
  }
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return profile.row_times()[row]; });
  for (std::size_t next = 1; next < rows.size(); ++next)
    gaps.push_back(places[rows[next]].second - places[rows[next - 1]].second);
  std::ranges::sort(gaps);
  // A sample that is not weighed in time is taken to last for the thread's usual interval.
  const double interval = places.slices_per_value > 0 || gaps.empty() ? 0 : gaps[gaps.size() / 2];

  std::vector<double> covered(slices, -HUGE_VAL);
  for (const std::size_t row : rows) {
    const double begin = places[row].first - interval, end = places[row].second;
    // Timers jitter, so a sample also takes what no other covers, a little to either side.
    const double slack = places.waits.holds(row) ? 0 : (end - begin) / 4;
    const auto [first, last] = slices_between(begin - slack, end + slack, slices);
    for (std::size_t slice = first; slice < last; ++slice) {
      const auto edge = static_cast<double>(slice);
      const double overlap = std::min(end, edge + 1) - std::max(begin, edge);
      if (overlap <= covered[slice]) continue;
      covered[slice] = overlap;
      stacks[slice] = profile.row_stacks()[row];
    }
  }
  return stacks;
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
