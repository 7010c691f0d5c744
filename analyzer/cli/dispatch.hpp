#pragma once

#include <string>
#include <vector>

namespace flamewright {

// Runs the command that the first argument names, and returns the exit status.
// Under the name of one of Inferno's programs, it runs the command that stands in for that.
int dispatch(const std::string& invoked_as, std::vector<std::string> arguments);

}  // namespace flamewright
