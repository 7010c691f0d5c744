#include "analyzer/advise/heap_cost.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "analyzer/base/time.hpp"
#include "analyzer/query/costs.hpp"

namespace flamewright {
namespace {

// A cache that fills at the start grows in few parts of a profile. A leak grows in nearly all.
constexpr std::size_t kParts = 8, kLeastGrowingParts = 6;
constexpr double kLeastGrowthBytes = 1 << 20;
// Of the growth: what a part must add to count as growing, and may lose without counting as coming back.
constexpr double kNoticeableShare = 0.02;
// At some tens of nanoseconds a call, fewer take well under 1% of a CPU.
constexpr double kLeastChurnPerSecond = 100'000;

FunctionId allocator_of(const Profile& profile, const FunctionTable& functions, std::size_t row) {
  return functions.of(profile.stacks().frame(profile.row_stacks()[row]));
}

std::vector<double> growth_shares(const Profile& profile, const HeapMetrics& heap,
                                  const FunctionTable& functions) {
  struct Growth {
    std::array<double, kParts> parts{};
    std::int64_t live = 0;
  };
  absl::flat_hash_map<FunctionId, Growth> growths;
  const auto duration = static_cast<double>(std::max<std::int64_t>(profile.metadata().duration, 1));
  for (std::size_t row = 0; row < profile.row_times().size(); ++row) {
    if (profile.row_stacks()[row] == StackId::root) continue;
    Growth& growth = growths[allocator_of(profile, functions, row)];
    const std::int64_t live = profile.row_values(heap.inuse_space)[row];
    growth.live += live;
    if (live > 0) continue;  // what a process leaves at its exit has not come back
    const double part =
        std::clamp(static_cast<double>(profile.row_times()[row]) / duration * kParts, 0.0, kParts - 1.0);
    growth.parts.at(static_cast<std::size_t>(part)) += static_cast<double>(
        profile.row_values(heap.alloc_space)[row] - profile.row_values(heap.freed_space)[row]);
  }
  std::vector<double> shares(functions.size());
  for (const auto& [function, growth] : growths) {
    const double noticeable = kNoticeableShare * static_cast<double>(growth.live);
    const auto growing = static_cast<std::size_t>(
        std::ranges::count_if(growth.parts, [&](double part) { return part > noticeable; }));
    if (static_cast<double>(growth.live) >= kLeastGrowthBytes && growing >= kLeastGrowingParts &&
        std::ranges::min(growth.parts) > -noticeable)
      shares[index_of(function)] = share_of(growth.live, profile.total(heap.inuse_space));
  }
  return shares;
}

std::vector<double> churn_shares(const Profile& profile, const HeapMetrics& heap,
                                 const FunctionTable& functions) {
  std::vector<double> shares(functions.size());
  const double seconds = static_cast<double>(profile.metadata().duration) / kNanosPerSecond;
  if (static_cast<double>(profile.total(heap.short_lived_objects)) < kLeastChurnPerSecond * seconds)
    return shares;
  // A slice can free more than it allocates.
  const std::int64_t calls =
      std::max(profile.total(heap.alloc_objects), profile.total(heap.short_lived_objects));
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    if (profile.row_stacks()[row] != StackId::root)
      shares[index_of(allocator_of(profile, functions, row))] +=
          share_of(profile.row_values(heap.short_lived_objects)[row], calls);
  }
  return shares;
}

}  // namespace

std::vector<double> heap_shares(const Profile& profile, const HeapMetrics& heap,
                                const FunctionTable& functions, HeapPattern pattern) {
  return (pattern == HeapPattern::growth ? growth_shares : churn_shares)(profile, heap, functions);
}

}  // namespace flamewright
