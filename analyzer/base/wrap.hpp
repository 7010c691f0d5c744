#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flamewright {

// Lines of at most `columns` characters, broken at spaces. A longer word gets a line to itself.
std::vector<std::string> wrap_words(std::string_view utf8, std::size_t columns);

}  // namespace flamewright
