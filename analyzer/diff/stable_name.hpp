#pragma once

#include <string>
#include <string_view>

namespace flamewright {

// A function's name without the parts that differ from build to build: hashes, the compiler's clone
// suffixes, the numbers of lambdas, line numbers and addresses.
std::string stable_name(std::string_view name);

}  // namespace flamewright
