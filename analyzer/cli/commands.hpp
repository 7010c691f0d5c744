#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analyzer/console/command.hpp"

namespace flamewright {

// Each is defined in the file of its name.
Command top_command();
Command info_command();
Command convert_command();

// The commands that `flamewright` runs itself, in the order in which --help lists them.
std::vector<Command> analysis_commands();

// A command that is a program of its own, so that only those who use it need install it.
struct SiblingCommand {
  std::string_view name;
  std::string_view program;
  std::string_view summary;
};

std::span<const SiblingCommand> sibling_commands();

}  // namespace flamewright
