#pragma once

#include <functional>

#include "collector/experiment/plan/knob_entries.hpp"
#include "collector/experiment/plan/plan.hpp"

// Readers of single tables of a plan. They throw Error, with the line.
namespace flamewright::lab {

// Its placeholders are left to the caller to check.
LoadPlan read_load_table(const toml::node& node);

// Throws Error, without a place, when the knob can't take the value.
using KnobCheck = std::function<void(const std::string& name, const Strings& value)>;

// The entries of [search.knobs], in the order written.
std::vector<KnobEntry> searched_entries(const toml::node& search);

// Sets the plan's search and objective, and a starting value for each placeholder that [knobs] gave none.
void read_search_table(const toml::node& node, const KnobCheck& check, Plan& plan);

// Leaves `objective` alone when the section has none.
void read_objective(const Section& section, std::string& objective);

}  // namespace flamewright::lab
