#include "analyzer/suite/checkout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/json.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/measure/interruption.hpp"
#include "analyzer/query/filter.hpp"
#include "analyzer/suite/tool.hpp"

namespace flamewright::suite {
namespace {

namespace fs = std::filesystem;

// What a harness writes is input like any other.
template <class Work>
auto reading_harness(const Work& work) try {
  return work();
} catch (const Json::exception& error) {
  throw Error({}, "its result is not as this harness writes it", error.what());
} catch (const std::out_of_range&) {
  throw Error({}, "its result is not as this harness writes it");
}

// One that is gone from a side has no program there. A program on PATH is no part of either.
bool has_program(const Strings& command, const fs::path& directory) {
  return command[0].find('/') == std::string::npos || fs::exists(directory / command[0]);
}

std::vector<Listed> list_entry(const SuiteEntry& entry, const fs::path& directory, const fs::path& scratch) {
  const Harness* harness = find_harness(entry.harness);
  if (harness == nullptr) return {{entry.name, {}, entry.command, directory}};
  fs::create_directories(scratch);
  std::vector<Listed> listed =
      reading_harness([&] { return harness->list(entry.command, directory, scratch); });
  for (Listed& one : listed) one.name = entry.name.empty() ? one.name : entry.name + '/' + one.name;
  return listed;
}

}  // namespace

const Benchmark* Checkout::find(const std::string& name) const {
  const auto found = std::ranges::find(benchmarks, name, &Benchmark::name);
  return found == benchmarks.end() ? nullptr : &*found;
}

Checkout build_and_list(const SuiteFile& file, std::string commit, const fs::path& root,
                        const fs::path& subdirectory) {
  Checkout checkout{std::move(commit), root};
  const fs::path directory = subdirectory.empty() ? root : root / subdirectory;
  fs::create_directories(directory);
  for (const Strings& build : file.builds) output_of(build, directory);
  for (std::size_t index = 0; index < file.entries.size(); ++index) {
    const SuiteEntry& entry = file.entries[index];
    std::vector<Listed> listed;
    try {
      if (has_program(entry.command, directory))
        listed = list_entry(entry, directory, fmt::format("{}.harness/{}", root.string(), index));
    } catch (const Error& error) {
      stop_if_interrupted();
      checkout.unlisted[index] = error.problem();
    }
    for (Listed& one : listed) {
      if (checkout.find(one.name) != nullptr)
        throw Error(entry.place, fmt::format("a second benchmark is called '{}'", one.name),
                    "Give this entry a name of its own.");
      checkout.benchmarks.push_back({std::move(one), find_harness(entry.harness), index});
    }
  }
  return checkout;
}

ExperimentPlan plan_for(const Benchmark& base, const Benchmark& head, const fs::path& scratch) {
  ExperimentPlan plan{.name = head.name, .load = [](const std::string& path, Observer& observer) {
                        return fold_interpreter(load_profile(path, {}, observer).profile);
                      }};
  const std::array sides{base, head};
  const Harness* harness = head.harness;
  if (harness == nullptr) {
    for (const std::size_t side : {0, 1})
      plan.commands[side] = ShellCommand::of_words(sides[side].command, sides[side].directory);
    return plan;
  }
  const std::array results{scratch / "base.results", scratch / "head.results"};
  plan.loop = {.prepare =
                   [=](std::size_t side, const LoopRequest& request) {
                     fs::remove_all(results[side]);
                     fs::create_directories(results[side]);
                     Listed chosen = static_cast<const Listed&>(sides[side]);
                     harness->select(chosen, request, results[side]);
                     return ShellCommand::of_words(chosen.command, chosen.directory, chosen.environment,
                                                   results[side] / kOutputFile);
                   },
               .read =
                   [=](std::size_t side, const LoopRequest& request) {
                     return reading_harness([&] { return harness->read(results[side], request); });
                   },
               .output =
                   [=](std::size_t side) {
                     return end_of_text(try_read_file(results[side] / kOutputFile).value_or(""));
                   },
               .runs_loop = harness->runs_loop};
  return plan;
}

}  // namespace flamewright::suite
