#include <fmt/format.h>

#include <cmath>

#include "collector/experiment/plan/tables.hpp"

namespace flamewright::lab {
namespace {

Section search_section(const toml::node& node) {
  return {node, "[search]", {"objective", "trials", "time", "constraints", "knobs"}};
}

double number_in(const Section& section, std::string_view key) {
  const toml::node& node = section.require(key);
  const std::optional<double> number = node.value<double>();
  if (!number || !(std::abs(*number) < 1e15)) throw error_at(node, fmt::format("'{}' must be a number", key));
  return *number;
}

void read_range(const toml::node& node, SearchedKnob& knob) {
  const Section range(node, fmt::format("the range of '{}'", knob.name), {"min", "max", "step"});
  knob.min = number_in(range, "min");
  knob.max = number_in(range, "max");
  if (knob.min >= knob.max) throw error_at(node, fmt::format("'{}' needs a min below its max", knob.name));
  if (range.require("min").is_integer() && range.require("max").is_integer()) knob.step = 1;
  if (range.find("step") == nullptr) return;
  knob.step = number_in(range, "step");
  if (knob.step <= 0 || knob.step > knob.max - knob.min)
    throw error_at(range.require("step"), "the step must be above 0, and fit in the range");
}

SearchedKnob read_searched_knob(const KnobEntry& entry, const KnobCheck& check) {
  SearchedKnob knob{.name = entry.name};
  const toml::node& node = *entry.node;
  if (node.is_table()) {
    read_range(node, knob);
    at_line_of(node, [&] { check(knob.name, {fmt::to_string(knob.min)}); });
  } else if (node.is_array() && !node.as_array()->empty()) {
    for (const toml::node& value : *node.as_array())
      at_line_of(value, [&] { check(knob.name, knob.choices.emplace_back(value_words(value))); });
  } else {
    throw error_at(node, fmt::format("'{}' needs a range or a list of choices", knob.name),
                   R"(As in { min = 1, max = 400 } or ["epoll", "io_uring"].)");
  }
  return knob;
}

Constraints read_constraints(const toml::node& node) {
  const Section section(node, "[search.constraints]", {"errors", "p99", "throughput"});
  Constraints constraints;
  section.read("errors", constraints.errors, 0, std::int64_t{1} << 53);
  if (section.find("p99") != nullptr) {
    std::int64_t nanoseconds = 0;
    section.read_duration("p99", nanoseconds);
    constraints.p99 = static_cast<double>(nanoseconds) / 1e3;
  }
  if (section.find("throughput") != nullptr) constraints.throughput = number_in(section, "throughput");
  if (constraints.p99.value_or(1) <= 0 || constraints.throughput.value_or(1) <= 0)
    throw error_at(node, "a limit on p99 or throughput must be above 0");
  return constraints;
}

}  // namespace

void read_objective(const Section& section, std::string& objective) {
  section.read_choice("objective", objective, {"throughput", "cpu", "p99"});
}

std::vector<KnobEntry> searched_entries(const toml::node& search) {
  return knob_entries(search_section(search).require("knobs"), "[search.knobs]", true);
}

void read_search_table(const toml::node& node, const KnobCheck& check, Plan& plan) {
  const Section section = search_section(node);
  SearchPlan& search = plan.search.emplace();
  if (plan.objective.empty()) plan.objective = "throughput";
  read_objective(section, plan.objective);
  section.read("trials", search.trials, 1, kMostTrials);
  section.read_duration("time", search.time);
  if (const toml::node* constraints = section.find("constraints"))
    search.constraints = read_constraints(*constraints);
  for (const KnobEntry& entry : searched_entries(node)) {
    const SearchedKnob& knob = search.knobs.emplace_back(read_searched_knob(entry, check));
    // A condition starts as the machine has it.
    if (knob.name.find('.') != std::string::npos) continue;
    plan.knobs.try_emplace(knob.name,
                           knob.choices.empty() ? Strings{fmt::to_string(knob.min)} : knob.choices[0]);
  }
  if (search.knobs.empty()) {
    throw error_at(section.require("knobs"), "[search.knobs] names no knob",
                   "Add one, as in pool = { min = 1, max = 400 }.");
  }
}

}  // namespace flamewright::lab
