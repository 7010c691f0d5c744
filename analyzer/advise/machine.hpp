#pragma once

#include <string>
#include <vector>

#include "analyzer/model/metadata.hpp"

// What the machine that made a recording can add to the advice, when it is the one that we run on.
namespace flamewright {

// By its name and its kernel's release.
bool recorded_on_this_machine(const Metadata& metadata);

// "name: first line" for each readable file that `paths` match, but for those that say "Not affected".
std::vector<std::string> read_settings(const std::vector<std::string>& paths);

}  // namespace flamewright
