#pragma once

#include <string_view>

#include "analyzer/formats/input/document.hpp"

namespace flamewright::json {

enum class OpenList : bool { refused, accepted };  // an outermost list that lacks its ']'

// Parses the input, without holding its text, into bytes for a Value. `format` is for errors.
Document pack(Input& input, std::string_view format, OpenList open_list);

}  // namespace flamewright::json
