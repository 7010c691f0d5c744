#pragma once

#include "collector/experiment/plan/plan.hpp"

// What --auto may try.
namespace flamewright::lab {

// The plan's knobs, with what its first step sets.
Knobs start_of(const Plan& plan);

// The plan's later steps or each value that it lists for a knob, and then the conditions that remove a cost
// which `advise` knows.
std::vector<PlannedStep> candidates_of(const Plan& plan);

// Those of its changes that would make a difference to `knobs`.
Knobs changes_to(const Knobs& knobs, const PlannedStep& candidate);

// Whether only a finding is a reason to try it: it changes something that the plan never mentions.
bool needs_finding(const Plan& plan, const PlannedStep& candidate);

bool weakens_security(const PlannedStep& candidate, const Knobs& changes);

}  // namespace flamewright::lab
