#pragma once

#include <vector>

#include "analyzer/resolve/runtime/language_runtime.hpp"

namespace flamewright {

// Every language runtime whose frames can be read.
std::vector<RuntimeKind> runtime_kinds();

}  // namespace flamewright
