#pragma once

#include <optional>
#include <string_view>

#include "analyzer/model/frame.hpp"

namespace flamewright {

// What a module's name says of its code: "[kernel.kallsyms]" and "xfs.ko.xz" are kernel, "/tmp/perf-12.map"
// is JIT, and anything else, "[vdso]" included, is user.
FrameKind kind_of_module(std::string_view path);

// The kind that kind_name() calls `name`.
std::optional<FrameKind> kind_named(std::string_view name);

}  // namespace flamewright
