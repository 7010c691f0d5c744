#pragma once

#include "analyzer/base/scratch_directory.hpp"
#include "analyzer/measure/rig.hpp"
#include "analyzer/suite/checkout.hpp"
#include "analyzer/suite/repository.hpp"

namespace flamewright::suite {

struct CheckOptions {
  std::string file = "flamewright.toml";
  std::string base;
  SuiteFile suite;  // what that file says
  std::int64_t runs = 0;
  std::int64_t frequency_hz = 1'999;
  std::string filter;                           // a pattern for benchmarks' names
  std::map<std::string, std::string> accepted;  // reasons, by benchmark
  std::string keep;                             // a directory for the profiles
  std::string source_url;                       // to which /COMMIT/PATH is added
  bool bisect = false;
  bool needs_commit = false;  // refuse a working tree that is modified
  std::function<void(const std::string& line)> on_progress;
};

// What all parts of one check share. Make it before any thread. Throws Error.
struct Workspace {
  explicit Workspace(const CheckOptions& check_options);

  // Into a new directory. `name` has four characters, since a path's length moves code and data.
  Checkout build_commit(const Commit& commit, const std::string& name) const;
  Checkout build_working_tree() const;

  // The caller ends it by its time, and by its own rule if it likes.
  ExperimentPlan plan(const std::string& benchmark, const Checkout& before, const Checkout& after,
                      std::size_t suite_size) const;
  CompareOptions compare_options(std::size_t suite_size) const;

  const CheckOptions& options;
  const SuiteFile& file;
  const Repository repository;
  const std::filesystem::path file_in_repository;
  const Commit base, head;
  const bool modified;
  const ScratchDirectory scratch;
  Rig rig;
};

}  // namespace flamewright::suite
