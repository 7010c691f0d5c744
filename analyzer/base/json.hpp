#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace flamewright {

using Json = nlohmann::ordered_json;

// Indented, with a final newline. Pass names through valid_utf8() first, or their stray bytes become U+FFFD.
std::string to_text(const Json& value);

}  // namespace flamewright
