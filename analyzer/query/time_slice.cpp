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
    : profile_(&profile), range_(range), origin_(std::max<std::int64_t>(range.begin, 0)), waits_(profile) {}

std::int64_t TimeSlice::wait_inside(std::size_t row) const {
  const std::int64_t start = profile_->row_times()[row];
  std::int64_t end = 0;
  if (__builtin_add_overflow(start, waits_.length(row), &end)) return 0;
  const std::int64_t first = std::max(start, range_.begin);
  const std::int64_t last = std::min(end, range_.end);
  return last > first ? last - first : 0;
}

bool TimeSlice::holds(std::size_t row) const {
  return range_.holds(profile_->row_times()[row]) || wait_inside(row) > 0;
}

std::int64_t TimeSlice::cut(std::size_t row, std::span<std::int64_t> values) const {
  if (const std::int64_t wait = wait_inside(row); wait > 0) values[index_of(*waits_.length_metric())] = wait;
  return std::max(profile_->row_times()[row], range_.begin) - origin_;
}

SampleAccount TimeSlice::account_inside(const SampleAccount& whole) const {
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
    const bool inside = holds(row);
    const std::size_t stack = index_of(profile_->row_stacks()[row]);
    kept.add(samples, inside);
    if (is_truncated[stack]) truncated.add(samples, inside);
    if (is_incomplete[stack]) incomplete.add(samples, inside);
  }
  // perf's frame-pointer chains have no markers, and a lost sample has no time. Those are shared out evenly.
  SampleAccount account = whole;
  account.kept = kept.part_of(whole.kept);
  account.truncated = std::min(account.kept, (truncated.all > 0 ? truncated : kept).part_of(whole.truncated));
  account.incomplete = std::min(account.kept - account.truncated,
                                (incomplete.all > 0 ? incomplete : kept).part_of(whole.incomplete));
  account.lost = kept.part_of(whole.lost);
  return account;
}

RunFacts TimeSlice::facts() const {
  const RunFacts& whole = profile_->facts();
  RunFacts facts = whole;
  facts.duration = std::max(std::min(range_.end, whole.duration), origin_) - origin_;
  // When in the run the work was done is not known.
  if (facts.duration != whole.duration) facts.work_done = 0;
  if (whole.start_time > 0 && __builtin_add_overflow(whole.start_time, origin_, &facts.start_time))
    facts.start_time = 0;
  if (!whole.account) return facts;
  facts.account = account_inside(*whole.account);
  if (whole.account->lost > 0 && facts.account->kept != whole.account->kept) {
    facts.notes.push_back(
        fmt::format("The whole recording lost {}. When is not known, so this part counts its share of them.",
                    counted(whole.account->lost, "sample")));
  }
  return facts;
}

}  // namespace flamewright
