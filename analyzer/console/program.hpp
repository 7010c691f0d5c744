#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/console/command.hpp"

namespace flamewright {

// Gives an option one value, as the command line does. Throws Error, placed at the option.
void apply_value(const Option& option, const std::string& value);

// Parses `arguments` (without the program's name), runs the command and returns the exit status.
// `invoked_as` is what --help calls it, such as "flamewright record". Prints any error itself.
// Every command gets --stay-root, and without it runs with the rights of whoever ran sudo.
int run_command(const std::string& invoked_as, const Command& declared, std::vector<std::string> arguments);

// Runs `work`, turning what it throws into a message on standard error and an exit status.
int run_guarded(const std::function<int(Observer&)>& work);

}  // namespace flamewright
