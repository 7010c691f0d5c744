#pragma once

#include <string>

namespace flamewright {

// A C++ or Rust name as its source spells it, without parameters or hash. Other names stay as they are.
std::string demangle(std::string name);

// A C++ name with its parameters, and a template's with its result, as c++filt spells it. Empty for any
// other.
std::string demangle_signature(const std::string& name);

inline bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

}  // namespace flamewright
