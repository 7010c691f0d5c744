#pragma once

#include "analyzer/measure/experiment_plan.hpp"
#include "analyzer/suite/harnesses/harness.hpp"
#include "analyzer/suite/suite_file.hpp"

namespace flamewright::suite {

struct Benchmark : Listed {
  const Harness* harness = nullptr;  // null for a command that is one benchmark
  std::size_t entry = 0;             // in the suite file
};

// One side's own copy of the sources, built, and the benchmarks that it has.
struct Checkout {
  std::string commit;
  std::filesystem::path root;
  std::vector<Benchmark> benchmarks;
  // By entry of the suite file, for harnesses that could not list theirs.
  std::map<std::size_t, Problem> unlisted;

  const Benchmark* find(const std::string& name) const;
};

// Runs the file's builds in `root`/`subdirectory`, then asks each harness. Throws Error when a build fails.
Checkout build_and_list(const SuiteFile& file, std::string commit, const std::filesystem::path& root,
                        const std::filesystem::path& subdirectory);

// All but the stopping rule's fields. `scratch` is a directory for the harness's results.
ExperimentPlan plan_for(const Benchmark& base, const Benchmark& head, const std::filesystem::path& scratch);

}  // namespace flamewright::suite
