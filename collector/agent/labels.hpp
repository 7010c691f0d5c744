#pragma once

#include <map>
#include <string>

#include "analyzer/model/builder.hpp"

namespace flamewright {

using Labels = std::map<std::string, std::string>;

// Throws Error, without a place, for a label that Pyroscope or Parca would refuse, or for one too many.
// They are checked even when nothing is pushed, since a store may be pushed later.
void check_labels(const Labels& labels);

// The cgroup that all of its threads are in, or nothing.
std::string shared_cgroup(const Profile& profile);

// Gives a slice `labels`, and where they don't say: its host, and the cgroup and container that all of its
// threads are in.
void label_slice(ProfileBuilder& slice, const Labels& labels);

}  // namespace flamewright
