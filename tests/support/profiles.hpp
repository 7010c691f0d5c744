#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/model/profile.hpp"

// Small profiles written as text, without going through a reader or a writer.
namespace flamewright::test {

// Weights by stack, such as {{"main;write_[k]", 3}}.
using Weights = std::map<std::string, std::int64_t>;

// A profile whose one metric is a count of samples. A name that starts with '@' is a thread's.
Profile profile_of(const Weights& weights, Metadata metadata = {});

// The default metric's weights that are not 0, with kind suffixes but no '@'.
Weights weights_of(const Profile& profile);
Weights weights_of(const Profile& profile, MetricId metric);

// Up to `stacks` stacks over a few names, so that they share prefixes and recurse. The same for the same
// seed.
Weights random_weights(unsigned seed, int stacks);

}  // namespace flamewright::test
