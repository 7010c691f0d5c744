#pragma once

#include <string>
#include <string_view>

namespace flamewright {

// For display only: a C++ or Rust name without its template arguments, parameters, return type and hash.
// "void ns::Map<int>::put(int) const" -> "ns::Map<…>::put". Other names come back as they are.
std::string short_name(std::string_view name);

}  // namespace flamewright
