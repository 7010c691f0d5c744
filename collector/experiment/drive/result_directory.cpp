#include "collector/experiment/drive/result_directory.hpp"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "analyzer/base/output.hpp"
#include "analyzer/base/setting.hpp"
#include "collector/experiment/judge/summary.hpp"
#include "collector/experiment/report/reports.hpp"
#include "collector/machine/machine.hpp"
#include "collector/machine/processes.hpp"

namespace flamewright::lab {
namespace {

namespace fs = std::filesystem;

constexpr std::array kOwnNames = {
    tuning::kResultsFile, kChartFile, "report.md", "report.html", "steps", "pairs", "graphs", ".scratch"};

void refuse_to_overwrite_plan(const fs::path& directory, const std::string& plan_path) {
  std::error_code unknown;
  const fs::path plan = fs::weakly_canonical(plan_path, unknown);
  for (const char* name : kOwnNames) {
    const fs::path own = fs::weakly_canonical(directory / name, unknown);
    if (unknown || std::ranges::mismatch(own, plan).in1 != own.end()) continue;
    throw Error(plan_path, "would be overwritten by its own results",
                "Move it, or choose another directory.");
  }
}

// FNV-1a. The number of repeats is left out, so that more can be added later.
std::string fingerprint_of(const Plan& plan, const LabOptions& options) {
  const Timing& timing = plan.timing;
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte :
       fmt::format("{} {} {} {} {}{}", plan.text, timing.duration, timing.warm_up, timing.frequency,
                   fmt::join(options.overrides, " "), options.automatic ? " --auto" : "")) {
    hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

void describe_runs(const Plan& plan, tuning::Results& results) {
  results.kernel = kernel_release();
  results.cpus = static_cast<int>(cpus_of(0).size());
  results.repeats = static_cast<int>(plan.timing.repeats);
}

tuning::Results blank_results(const Plan& plan, const LabOptions& options) {
  tuning::Results results{.plan = plan.name,
                          .description = plan.description,
                          .fingerprint = fingerprint_of(plan, options),
                          .seconds_per_run = static_cast<double>(plan.timing.duration) / kNanosPerSecond};
  describe_runs(plan, results);
  results.mode = options.automatic ? "auto" : plan.search ? "search" : "";
  for (const PlannedStep& step :
       results.mode.empty() ? plan.steps : std::vector{PlannedStep{tuning::kStartStep}}) {
    results.steps.push_back({.position = static_cast<int>(results.steps.size()),
                             .name = step.name,
                             .description = step.description});
  }
  return results;
}

}  // namespace

ResultDirectory::ResultDirectory(const Plan& plan, const LabOptions& options)
    : results(blank_results(plan, options)), path_(fs::absolute(options.directory)), plan_(plan) {
  const std::string& path = options.directory;
  refuse_to_overwrite_plan(path_, plan.path);
  std::error_code failure;
  fs::create_directories(path_, failure);
  if (failure)
    throw system_error(failure.value(), path, "cannot be made a directory", "Choose another place.");
  lock_.reset(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throw system_error(errno, path, "cannot be opened");
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(path, "is in use by another plan", "Wait for it to end, or choose another directory.");
  }
  if (tuning::is_results(path_)) {
    tuning::Results earlier = tuning::read_results(path_);
    const bool same_steps =
        results.mode.empty() ? earlier.steps.size() == results.steps.size() : !earlier.steps.empty();
    if (options.restart) {
      for (tuning::Step& step : earlier.steps) clear(step);
      for (const char* name : {kChartFile, "report.md", "report.html"}) fs::remove(fs::path(path_) / name);
    } else if (earlier.fingerprint == results.fingerprint && same_steps) {
      results = std::move(earlier);
    } else if (std::ranges::any_of(earlier.steps, &tuning::Step::measured) ||
               std::ranges::any_of(earlier.trials, &tuning::Step::measured)) {
      throw Error(path, "holds the results of another plan, or of this one with other settings",
                  fmt::format("Choose another directory, or add {} to remove them.", Setting::restart));
    }
  } else {
    for (const char* name : kOwnNames) {
      if (!fs::exists(fs::path(path_) / name)) continue;
      throw Error(path, fmt::format("holds a '{}' that no plan wrote", name), "Choose another directory.");
    }
  }
  save();
  fs::create_directories(scratch());
}

void ResultDirectory::save_progress() {
  results.complete = false;
  describe_runs(plan_, results);
  save();
}

std::string ResultDirectory::directory_of(const tuning::Step& step) {
  std::string name = step.name.substr(0, 100);
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, '-');
  return fmt::format("steps/{:02}-{}", step.position, name);
}

std::string ResultDirectory::pair_directory_of(const tuning::Step& step) {
  return "pairs" / fs::path(directory_of(step)).filename();
}

// By the names that the lab gives, not by paths read from the file.
void ResultDirectory::remove_pairs(tuning::Step& step) const {
  fs::remove_all(fs::path(path_) / pair_directory_of(step));
  step.pairs.clear();
  step.pair_directory.clear();
}

void ResultDirectory::clear(tuning::Step& step) const {
  const fs::path directory = fs::path(path_) / directory_of(step);
  fs::remove_all(directory);
  for (const char* ending : {".svg", ".diff.svg"})
    fs::remove(fs::path(path_) / "graphs" / directory.filename() += ending);
  remove_pairs(step);
  step = {.position = step.position, .name = step.name, .description = step.description, .knobs = step.knobs};
}

void ResultDirectory::truncate(std::size_t steps) {
  for (; results.steps.size() > steps; results.steps.pop_back()) clear(results.steps.back());
}

void ResultDirectory::save() {
  summarise(results, plan_.swept, plan_.objective);
  write_file(path_ + '/' + tuning::kResultsFile, tuning::results_as_json(results));
}

void ResultDirectory::clear_scratch() const {
  std::error_code ignored;
  fs::remove_all(scratch(), ignored);
}

}  // namespace flamewright::lab
