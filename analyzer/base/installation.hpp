#pragma once

#include <string>
#include <string_view>

// What this copy of Flamewright is, and where its parts are.
namespace flamewright {

std::string_view version();

// The path of a program, such as "flamewright-record", in this program's own directory.
// Throws Error, naming the package, when it is not installed.
std::string sibling_program(std::string_view name);

// share/flamewright beside this program's directory, in the build tree as in an installation.
std::string data_directory();

}  // namespace flamewright
