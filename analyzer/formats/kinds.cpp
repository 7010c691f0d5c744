#include "analyzer/formats/kinds.hpp"

#include "analyzer/formats/input/scan.hpp"

namespace flamewright {

FrameKind kind_of_module(std::string_view path) {
  const std::string_view name = module_basename(path);
  if ((name.starts_with("perf-") && name.ends_with(".map")) ||
      (name.starts_with("jitted-") && name.ends_with(".so"))) {
    return FrameKind::jit;
  }
  const bool kernel = name.starts_with("[kernel") || name.starts_with("[guest.kernel") || name == "vmlinux" ||
                      name.starts_with("vmlinux-") || name.starts_with("vmlinux.") || name.ends_with(".ko") ||
                      scan::contains(name, ".ko.") || path.starts_with("bpf_prog_");
  return kernel ? FrameKind::kernel : FrameKind::user;
}

FrameKind kind_of_inlined_code(const FrameType& caller) {
  return FrameType{.privilege = caller.privilege, .runtime = caller.runtime}.kind();
}

bool looks_like_placeholder(std::string_view function, std::string_view module_path) {
  if (!function.starts_with('[') || !function.ends_with(']')) return false;
  if (!module_path.empty())
    return function == placeholder_name(module_path) || function == placeholder_name({});
  // JavaScript writes a method whose key is a symbol in brackets too.
  return !function.starts_with("[Symbol.") && !function.starts_with("[Symbol(");
}

std::optional<FrameKind> kind_named(std::string_view name) {
  for (std::size_t kind = 0; kind < kFrameKinds; ++kind) {
    if (kind_name(static_cast<FrameKind>(kind)) == name) return static_cast<FrameKind>(kind);
  }
  return std::nullopt;
}

}  // namespace flamewright
