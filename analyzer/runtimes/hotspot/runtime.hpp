#pragma once

#include "analyzer/resolve/runtime/language_runtime.hpp"

namespace flamewright::hotspot {

// OpenJDK's virtual machine.
RuntimeKind runtime_kind();

}  // namespace flamewright::hotspot
