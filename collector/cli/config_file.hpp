#pragma once

#include <span>
#include <string>

#include "analyzer/console/command.hpp"

namespace flamewright {

// Sets options from a TOML file whose keys are their long names: keep_size = "2G" is --keep-size 2G.
// A list repeats an option, and the table [labels] stands for --label. Throws Error, with the line.
void apply_config_file(const std::string& path, std::span<const Option> options);

}  // namespace flamewright
