#include "analyzer/suite/workspace.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

// Without a limit, a benchmark gets time until a regression of this many per cent is shown or ruled out.
constexpr double kDefaultResolution = 2;

fs::path directory_of(const std::string& file) { return fs::canonical(fs::absolute(file).parent_path()); }

bool check_modified(const Repository& repository, bool needs_commit) {
  if (!repository.is_modified()) return false;
  if (!needs_commit) return true;
  throw Error(repository.root(), "has changes that are not committed, and a history is of commits",
              "Commit or stash them.");
}

}  // namespace

Workspace::Workspace(const CheckOptions& check_options)
    : options(check_options),
      file(options.suite),
      repository(directory_of(options.file)),
      file_in_repository((directory_of(options.file) / fs::path(options.file).filename())
                             .lexically_relative(repository.root())),
      base(repository.commit(options.base)),
      head(repository.commit("HEAD")),
      modified(check_modified(repository, options.needs_commit)),
      rig("cpu", options.frequency_hz) {}

Checkout Workspace::build_commit(const Commit& commit, const std::string& name) const {
  repository.check_out(commit.id, scratch.path() / name);
  return build_and_list(file, commit.id, scratch.path() / name, file_in_repository.parent_path());
}

Checkout Workspace::build_working_tree() const {
  repository.copy_working_tree(scratch.path() / "head");
  return build_and_list(file, modified ? "" : head.id, scratch.path() / "head",
                        file_in_repository.parent_path());
}

CompareOptions Workspace::compare_options(std::size_t suite_size) const {
  return {
      .fail_above = file.fail_above, .fail_memory_above = file.fail_memory_above, .suite_size = suite_size};
}

ExperimentPlan Workspace::plan(const std::string& benchmark, const Checkout& before, const Checkout& after,
                               std::size_t suite_size) const {
  ExperimentPlan plan = plan_for(*before.find(benchmark), *after.find(benchmark), scratch.path());
  plan.commits = {before.commit, after.commit};
  plan.runs = options.runs;
  plan.max_time = std::chrono::nanoseconds(std::chrono::years(1)).count();
  plan.interleave = file.interleave;
  plan.options = compare_options(suite_size);
  plan.options.fail_above = plan.options.fail_above.value_or(kDefaultResolution);
  return plan;
}

}  // namespace flamewright::suite
