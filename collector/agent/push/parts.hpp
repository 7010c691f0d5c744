#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/model/profile.hpp"
#include "collector/agent/labels.hpp"
#include "collector/agent/store.hpp"

// A slice as a server wants it: summed, named by its rules, and in parts within its limits.
namespace flamewright {

// Pyroscope's default limits.
inline constexpr std::int64_t kMostPushedRows = 16'000;
inline constexpr std::size_t kMostPushedDepth = 1'000;

// The slice without ids of threads and processes, and without times. Its rows come in the same order each
// time, so a PushMark holds across restarts.
Profile prepare_for_push(const Profile& slice);

struct Series {
  Labels labels;  // beside those of the slice
  std::string pprof;
};

// What one request carries.
struct Part {
  std::int64_t rows = 0;
  std::vector<Series> series;
};

// The part of a prepared slice that follows `mark`, with at least one row. It is one series for a server that
// keeps the labels of samples, and otherwise one for each process and cgroup.
Part part_after(const Profile& prepared, const PushMark& mark, std::int64_t most_rows,
                std::int64_t most_bytes, bool keeps_sample_labels);

}  // namespace flamewright
