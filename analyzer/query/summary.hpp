#pragma once

#include <string>
#include <vector>

#include "analyzer/query/function_table.hpp"

namespace flamewright {

struct ThreadWeight {
  ThreadId thread{};
  std::int64_t weight = 0;
};

// What a profile holds and how far to trust it. Weights are of the default metric.
struct Summary {
  std::int64_t total = 0;
  std::int64_t kernel = 0;      // in stacks that end in the kernel
  std::int64_t off_cpu = 0;     // under kOffCpuMarker
  std::int64_t truncated = 0;   // under kTruncatedMarker
  std::int64_t incomplete = 0;  // under kIncompleteMarker
  std::int64_t unnamed = 0;     // in stacks whose innermost function has no name
  std::size_t distinct_stacks = 0;
  std::size_t deepest_stack = 0;
  std::vector<ThreadWeight> threads;  // heaviest first; empty when the input knows none
};

Summary summarise(const Profile& profile);

// What limits trust in the profile, a sentence each: lost samples, cut stacks, missing names, and its notes.
std::vector<std::string> caveats(const Profile& profile, const Summary& summary,
                                 Grouping grouping = Grouping::function);

// "1.25 s of cpu in 1,250 samples", or "300 samples".
std::string describe_total(const Profile& profile, MetricId id);

}  // namespace flamewright
