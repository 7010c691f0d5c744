#pragma once

#include <optional>

#include "analyzer/base/observer.hpp"
#include "analyzer/diff/comparison.hpp"
#include "analyzer/tuning/results.hpp"
#include "collector/experiment/plan/knobs.hpp"

// What the profiles in a result directory say of its steps.
namespace flamewright::lab {

// Of the step's runs and its own side of its pairs. Empty without samples.
std::optional<Profile> sum_of_profiles(const std::string& directory, const tuning::Step& step,
                                       Observer& observer);

// Of the same runs or pairs as the step's change in CPU per request. Empty when a side has no samples.
std::optional<Comparison> compare_profiles(const std::string& directory, const tuning::Step& before,
                                           const tuning::Step& step, Observer& observer);

// The share of the profile that `advise` blames on these rules.
double share_blamed(const Profile& profile, const Strings& rule_names);

}  // namespace flamewright::lab
