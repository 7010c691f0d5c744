#include "analyzer/base/json.hpp"

namespace flamewright {

std::string to_text(const Json& value) {
  // ASCII only, so that no control character in a name reaches a terminal.
  return value.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace flamewright
