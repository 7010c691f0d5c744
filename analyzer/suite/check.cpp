#include "analyzer/suite/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/spelling.hpp"
#include "analyzer/base/subprocess.hpp"
#include "analyzer/query/pattern.hpp"
#include "analyzer/suite/allocation.hpp"
#include "analyzer/suite/bisect.hpp"
#include "analyzer/suite/source_links.hpp"

namespace flamewright::suite {
namespace {

template <class Build>
Checkout build_side(const char* side, const Build& build) try {
  return build();
} catch (const Error& error) {
  stop_if_interrupted();
  throw Error(side, Problem{error.problem().where, error.problem().what}.describe(), error.problem().remedy);
}

// Returns the names that both sides have, and adds the others to `results`.
Strings pair_up(const Workspace& workspace, const Checkout& base, const Checkout& head,
                std::vector<BenchmarkResult>& results) {
  const Pattern filter(workspace.options.filter);
  Strings common;
  for (const Benchmark& benchmark : head.benchmarks) {
    if (!filter.matches(benchmark.name)) continue;
    if (base.find(benchmark.name) != nullptr) {
      common.push_back(benchmark.name);
    } else if (const auto problem = base.unlisted.find(benchmark.entry); problem != base.unlisted.end()) {
      results.push_back({benchmark.name, BenchmarkStatus::failed_in_base, problem->second.describe()});
    } else {
      results.push_back({benchmark.name, BenchmarkStatus::added});
    }
  }
  for (const Benchmark& benchmark : base.benchmarks) {
    if (filter.matches(benchmark.name) && head.find(benchmark.name) == nullptr &&
        !head.unlisted.contains(benchmark.entry))
      results.push_back({benchmark.name, BenchmarkStatus::removed});
  }
  for (std::size_t index = 0; index < workspace.file.entries.size(); ++index) {
    const SuiteEntry& entry = workspace.file.entries[index];
    const std::string name = entry.name.empty() ? quote_command(entry.command) : entry.name;
    const auto lists = [&](const Checkout& side) {
      return std::ranges::count(side.benchmarks, index, &Benchmark::entry) > 0;
    };
    if (head.unlisted.contains(index)) {
      results.push_back({name, BenchmarkStatus::failed, head.unlisted.at(index).describe()});
    } else if (!lists(base) && !lists(head)) {
      results.push_back({name, BenchmarkStatus::failed,
                         "its program was not built, or lists no benchmark, on either side"});
    }
  }
  if (common.empty() && results.empty()) throw Error(workspace.options.filter, "matches no benchmark");
  return common;
}

// One that the base has too was for an earlier change, and must not hide later regressions.
std::map<std::string, std::string> acceptances(const Workspace& workspace) {
  std::map<std::string, std::string> accepted = workspace.file.accepted;
  try {
    const std::string text =
        workspace.repository.file_at(workspace.base, workspace.file_in_repository).value_or("");
    for (const auto& [name, reason] : parse_suite_file(text, {}).accepted) {
      if (accepted.contains(name) && accepted.at(name) == reason) accepted.erase(name);
    }
  } catch (const Error&) {
    // A base without a sound file has accepted nothing.
    stop_if_interrupted();
  }
  for (const auto& [name, reason] : workspace.options.accepted) accepted[name] = reason;
  return accepted;
}

void warn_of_unknown_names(const std::map<std::string, std::string>& accepted, const Checkout& head,
                           Observer& observer) {
  Strings names;
  for (const Benchmark& benchmark : head.benchmarks) names.push_back(benchmark.name);
  for (const auto& [name, reason] : accepted) {
    if (head.find(name) == nullptr)
      observer.warn({name, "is accepted, but is not a benchmark", did_you_mean(name, names)});
  }
}

}  // namespace

SuiteResult run_check(const CheckOptions& options, Observer& observer) {
  Workspace workspace(options);
  options.on_progress("Building the working tree");
  const Checkout head = build_side("the working tree", [&] { return workspace.build_working_tree(); });
  options.on_progress(fmt::format("Building the base, {} {}", workspace.base.id.substr(0, kShortCommit),
                                  workspace.base.subject));
  const Checkout base =
      build_side("the base", [&] { return workspace.build_commit(workspace.base, "base"); });

  SuiteResult result{workspace.base, workspace.head, workspace.modified,
                     workspace.compare_options(0).gated()};
  const Strings common = pair_up(workspace, base, head, result.benchmarks);
  const std::map<std::string, std::string> accepted = acceptances(workspace);
  warn_of_unknown_names(accepted, head, observer);
  options.on_progress("Measuring " + counted(std::ssize(common), "benchmark"));
  for (BenchmarkResult& measured : measure_suite(workspace, common, base, head, observer)) {
    if (measured.comparison) link_sources(*measured.comparison, workspace, {&base, &head});
    const bool in_question = measured.regressed() || measured.outcome() != Outcome::passed;
    if (in_question && accepted.contains(measured.name)) measured.accepted = accepted.at(measured.name);
    result.benchmarks.push_back(std::move(measured));
  }
  sort_worst_first(result.benchmarks);

  const auto worst = std::ranges::find_if(result.benchmarks, &BenchmarkResult::regressed);
  if (options.bisect && worst != result.benchmarks.end()) {
    result.bisection = bisect(workspace, *worst, base, observer);
  } else if (options.bisect) {
    options.on_progress("No benchmark is slower, so there is nothing to bisect");
  }
  return result;
}

}  // namespace flamewright::suite
