#include "analyzer/query/heap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analyzer/base/text.hpp"

namespace flamewright {

std::optional<HeapMetrics> HeapMetrics::of(const Profile& profile) {
  bool has_all = true;
  const auto find = [&](std::string_view name) {
    const auto id = profile.find_metric(name);
    has_all = has_all && id;
    return id.value_or(MetricId{});
  };
  const HeapMetrics heap{find(kAllocSpaceMetric), find(kAllocObjectsMetric), find(kInuseSpaceMetric),
                         find(kPeakSpaceMetric),  find(kFreedSpaceMetric),   find(kShortLivedMetric)};
  return has_all ? std::optional(heap) : std::nullopt;
}

std::string describe_heap(const Profile& profile) {
  const auto heap = HeapMetrics::of(profile);
  if (!heap) return {};
  const auto total = [&](MetricId id) { return format_value(profile.total(id), profile.metric(id)); };
  return fmt::format("Allocated {} in {}. Live at the peak: {}. Live at the end: {}.",
                     total(heap->alloc_space), counted(profile.total(heap->alloc_objects), "call"),
                     total(heap->peak_space), total(heap->inuse_space));
}

// Worked out back from the end, since an agent's slice starts with bytes that are live already.
std::vector<std::int64_t> live_bytes(const Profile& profile, const HeapMetrics& heap, TimeRange range,
                                     std::size_t slices) {
  const auto times = profile.row_times();
  const auto allocated = profile.row_values(heap.alloc_space), freed = profile.row_values(heap.freed_space),
             inuse = profile.row_values(heap.inuse_space);
  double level = 0;
  for (std::size_t row = 0; row < times.size(); ++row)
    level += freed[row] == 0 ? static_cast<double>(inuse[row]) : 0;
  std::vector<std::size_t> rows(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, std::greater(), [&](std::size_t row) { return times[row]; });

  std::vector<std::int64_t> levels(slices);
  const double length =
      (static_cast<double>(range.end) - static_cast<double>(range.begin)) / static_cast<double>(slices);
  auto next = rows.begin();
  // Rows of one time are a sum of what happened in no known order, so only the level between times counts.
  const auto go_back_to = [&](double time) {
    double highest = level;
    while (next != rows.end() && static_cast<double>(times[*next]) >= time) {
      for (const std::int64_t at = times[*next]; next != rows.end() && times[*next] == at; ++next)
        level += static_cast<double>(freed[*next] - allocated[*next]);
      highest = std::max(highest, level);
    }
    return highest;
  };
  go_back_to(static_cast<double>(range.end));
  for (std::size_t slice = slices; slice-- > 0;) {
    const double highest = go_back_to(static_cast<double>(range.begin) + static_cast<double>(slice) * length);
    levels[slice] = static_cast<std::int64_t>(std::clamp(highest, 0.0, 0x1p62));
  }
  return levels;
}

}  // namespace flamewright
