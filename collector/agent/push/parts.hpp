#pragma once

#include <cstdint>
#include <string>

#include "analyzer/model/profile.hpp"
#include "collector/agent/store.hpp"

// A slice as a server wants it: summed, named by its rules, and in parts within its limits.
namespace flamewright {

// Pyroscope's default limits.
inline constexpr std::int64_t kMostPushedRows = 16'000;
inline constexpr std::size_t kMostPushedDepth = 1'000;

// The slice without ids of threads and processes, and without times. Its rows come in the same order each
// time, so a PushMark holds across restarts.
Profile prepare_for_push(const Profile& slice);

struct Part {
  std::int64_t rows = 0;
  std::string pprof;
};

// The part of a prepared slice that follows `mark`, with at least one row.
Part part_after(const Profile& prepared, const PushMark& mark, std::int64_t most_rows,
                std::int64_t most_bytes);

}  // namespace flamewright
