#pragma once

#include <filesystem>

#include "analyzer/base/text.hpp"
#include "analyzer/measure/timed_loop.hpp"

namespace flamewright::suite {

// One benchmark, as one side has it.
struct Listed {
  std::string name;
  std::string id;  // what its harness calls it
  Strings command;
  std::filesystem::path directory;
  Strings environment;
};

// What a benchmark's harness writes goes to `results`, which is empty at first. Its standard output is this
// file there.
inline constexpr const char* kOutputFile = "output";

// An adapter for one benchmark library. Its functions throw Error.
struct Harness {
  const char* name;
  // `scratch` is a directory of its own, which stays while the benchmarks run.
  std::vector<Listed> (*list)(const Strings& command, const std::filesystem::path& directory,
                              const std::filesystem::path& scratch);
  // Adds the flags and variables that run only this benchmark.
  void (*select)(Listed& benchmark, const LoopRequest& request, const std::filesystem::path& results);
  LoopTiming (*read)(const std::filesystem::path& results, const LoopRequest& request);
  bool (*runs_loop)(std::string_view function, std::string_view file);
};

// Each is defined in the file of its name.
extern const Harness kGoogleBenchmark, kGoTest, kCriterion, kPytestBenchmark;

Strings harness_names();
// Null for any other name.
const Harness* find_harness(std::string_view name);

Strings with_words(Strings command, const Strings& more);
// A regular expression for just this text, in the dialects of all the harnesses.
std::string exact_pattern(std::string_view text);

}  // namespace flamewright::suite
