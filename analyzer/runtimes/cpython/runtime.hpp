#pragma once

#include "analyzer/resolve/runtime/language_runtime.hpp"

namespace flamewright::cpython {

// CPython keeps its frames on the heap, so the sampler walks them, and they are merged into the native stack.
RuntimeKind runtime_kind();

}  // namespace flamewright::cpython
