#include "analyzer/model/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace flamewright {

FrameType FrameType::of(FrameKind kind) {
  constexpr std::array<FrameType, kFrameKinds> kTypes{{{},
                                                       {.privilege = Privilege::kernel},
                                                       {.runtime = Runtime::jit},
                                                       {.inlined = true},
                                                       {.role = FrameRole::waker},
                                                       {.role = FrameRole::thread},
                                                       {.role = FrameRole::marker},
                                                       {.runtime = Runtime::script}}};
  return kTypes.at(index_of(kind));
}

FrameKind FrameType::kind() const {
  if (role == FrameRole::waker) return FrameKind::waker;
  if (role != FrameRole::code) return role == FrameRole::thread ? FrameKind::thread : FrameKind::marker;
  if (privilege == Privilege::kernel) return FrameKind::kernel;
  if (inlined) return FrameKind::inlined;
  if (runtime == Runtime::script) return FrameKind::script;
  return runtime == Runtime::jit ? FrameKind::jit : FrameKind::user;
}

std::string_view kind_name(FrameKind kind) {
  constexpr std::array kNames{"user", "kernel", "jit", "inlined", "waker", "thread", "marker", "script"};
  return kNames.at(index_of(kind));
}

std::string_view kind_suffix(FrameKind kind) {
  constexpr std::array kSuffixes{"", "_[k]", "_[j]", "_[i]", "_[w]", "", "", ""};
  return kSuffixes.at(index_of(kind));
}

std::string_view module_basename(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_shared_library(std::string_view basename) {
  return basename.ends_with(".so") || basename.find(".so.") != std::string_view::npos;
}

std::string_view without_compiler_suffixes(std::string_view symbol) {
  constexpr std::array kNumbered{".isra", ".constprop", ".part",       ".lto_priv",
                                 ".llvm", ".__uniq",    ".specialized"};
  constexpr std::array kNumberedOrNot{".cold", ".localalias"};
  for (;;) {
    const std::size_t dot = symbol.find_last_not_of("0123456789");
    const bool numbered = dot != std::string_view::npos && dot + 1 < symbol.size() && symbol[dot] == '.';
    const std::string_view stem = numbered ? symbol.substr(0, dot) : symbol;
    const auto ends_stem = [stem](const char* suffix) { return stem.ends_with(suffix); };
    if (std::ranges::none_of(kNumberedOrNot, ends_stem) &&
        !(numbered && std::ranges::any_of(kNumbered, ends_stem)))
      return symbol;
    symbol = stem.substr(0, stem.rfind('.'));
  }
}

std::string placeholder_name(std::string_view module_path) {
  const std::string_view name = module_basename(module_path);
  if (name.empty()) return "[unknown]";
  return name.starts_with('[') && name.ends_with(']') ? std::string(name) : fmt::format("[{}]", name);
}

}  // namespace flamewright
