#pragma once

#include "analyzer/resolve/runtime/language_runtime.hpp"

namespace flamewright::v8 {

// Node.js, by the V8 that it holds.
RuntimeKind runtime_kind();

}  // namespace flamewright::v8
