#pragma once

#include <filesystem>

#include "analyzer/diff/suite_result.hpp"
#include "analyzer/trend/trend.hpp"

namespace flamewright {

struct HistoryBenchmark {
  std::string name;
  std::string per;
  double base_cost = 0;  // nanoseconds
  Contrast percent;
  FunctionChanges functions;  // of their self cost
};

// One check, which is one file.
struct HistoryEntry {
  Commit base, head;
  std::int64_t recorded = 0;  // a timestamp
  std::vector<HistoryBenchmark> benchmarks;
};

// Adds a file of its own, so that jobs which run at once, and branches that are merged, never collide.
void append_to_history(const std::filesystem::path& directory, const SuiteResult& result);

// Oldest commit first. Empty when the directory is no history.
// Throws Error.
std::vector<HistoryEntry> read_history(const std::filesystem::path& directory);

}  // namespace flamewright
