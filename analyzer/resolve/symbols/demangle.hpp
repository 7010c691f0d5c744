#pragma once

#include <string>

namespace flamewright {

// A C++ or Rust name as its source spells it, without parameters or hash. Other names stay as they are.
std::string demangle(std::string name);

// A C++ name with its parameters, and a template's with its result, as c++filt spells it. Empty for any
// other.
std::string demangle_signature(const std::string& name);

inline bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

// "java/util/List" -> "java.util.List". A hidden class's name ends with its address, and on JDK 17 a lambda's
// with a serial number before that. Both are left out, since they differ between runs.
std::string java_class_name(std::string name);

}  // namespace flamewright
