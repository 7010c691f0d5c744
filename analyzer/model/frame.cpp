#include "analyzer/model/frame.hpp"

#include <fmt/format.h>

#include <array>

namespace flamewright {

std::string_view kind_name(FrameKind kind) {
  constexpr std::array kNames{"user", "kernel", "jit", "inlined", "waker", "thread", "marker"};
  return kNames.at(index_of(kind));
}

std::string_view kind_suffix(FrameKind kind) {
  constexpr std::array kSuffixes{"", "_[k]", "_[j]", "_[i]", "_[w]", "", ""};
  return kSuffixes.at(index_of(kind));
}

std::string_view module_basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string unnamed_function(std::string_view module_path) {
  const std::string_view name = module_basename(module_path);
  if (name.empty()) return "[unknown]";
  return is_unnamed(name) ? std::string(name) : fmt::format("[{}]", name);
}

bool is_unnamed(std::string_view function) { return function.starts_with('[') && function.ends_with(']'); }

}  // namespace flamewright
