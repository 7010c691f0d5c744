#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flamewright {

// "Did you mean 'flame'? " when one of `known` is a slip of the finger away from `word`, else nothing.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace flamewright
