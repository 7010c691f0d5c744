#pragma once

#include <map>
#include <optional>

#include "analyzer/base/text.hpp"

namespace flamewright::suite {

struct SuiteEntry {
  std::string name;     // of a harness: what its benchmarks' names start with; may be empty
  std::string harness;  // empty for a command that is one benchmark
  Strings command;
  std::string place;  // "flamewright.toml:4"
};

// flamewright.toml, as docs/pull-requests.md describes it.
struct SuiteFile {
  std::vector<Strings> builds;
  std::optional<double> fail_above, fail_memory_above;
  std::int64_t max_time = 0;  // nanoseconds; 0 for the default
  bool interleave = true;
  std::vector<SuiteEntry> entries;
  std::map<std::string, std::string> accepted;  // reasons, by benchmark
};

// Both throw Error.
SuiteFile read_suite_file(const std::string& path);
SuiteFile parse_suite_file(std::string_view text, const std::string& path);

}  // namespace flamewright::suite
