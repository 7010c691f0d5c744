#pragma once

#include <optional>

#include "analyzer/resolve/runtime/target.hpp"
#include "analyzer/runtimes/cpython/sampled.h"

namespace flamewright::cpython {

// Where one build of CPython keeps what is read of it.
using Layout = cpython_settings;

// From the binary alone, so the interpreter need not have started. Empty for an unsupported version.
std::optional<Layout> layout_of(Target& target);

}  // namespace flamewright::cpython
