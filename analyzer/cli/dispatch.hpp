#pragma once

#include <string>
#include <vector>

namespace flamewright {

// Runs the command that the first argument names, and returns the exit status.
int dispatch(std::vector<std::string> arguments);

}  // namespace flamewright
