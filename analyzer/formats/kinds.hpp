#pragma once

#include <optional>
#include <string_view>

#include "analyzer/model/frame.hpp"

namespace flamewright {

// What a module's name says of its code: "[kernel.kallsyms]" and "xfs.ko.xz" are kernel, "/tmp/perf-12.map"
// is JIT, and anything else, "[vdso]" included, is user.
FrameKind kind_of_module(std::string_view path);

// What code that is inlined into a frame of this type would be, were it not inlined: user, kernel or JIT.
FrameKind kind_of_inlined_code(const FrameType& caller);

// For formats that do not say which frames lack a symbol: whether a name is a placeholder_name().
bool looks_like_placeholder(std::string_view function, std::string_view module_path);

// The kind that kind_name() calls `name`.
std::optional<FrameKind> kind_named(std::string_view name);

}  // namespace flamewright
