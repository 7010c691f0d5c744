#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "analyzer/model/ids.hpp"

namespace flamewright {

// The numbers are stored in files: add to the end.
enum class FrameKind : std::uint8_t {
  user = 0,
  kernel = 1,
  jit = 2,
  inlined = 3,
  waker = 4,
  thread = 5,  // a thread's name, at the root of its stacks
  marker = 6,  // a note about the stack, such as kTruncatedMarker
};

constexpr bool is_code(FrameKind kind) { return kind != FrameKind::thread && kind != FrameKind::marker; }

// Markers stand between a thread's name and its code, in this order.
inline constexpr std::string_view kOffCpuMarker = "[off-cpu]";         // blocked, in a wall-clock profile
inline constexpr std::string_view kTruncatedMarker = "[truncated]";    // deeper than the recorder's limit
inline constexpr std::string_view kIncompleteMarker = "[incomplete]";  // the callers could not be found

struct Frame {
  StringId function = StringId::empty;
  ModuleId module = ModuleId::none;
  StringId file = StringId::empty;
  std::uint32_t line = 0;  // 0 when unknown
  FrameKind kind = FrameKind::user;

  bool operator==(const Frame&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Frame& f) {
    return Hash::combine(std::move(hash), f.function, f.module, f.file, f.line, f.kind);
  }
};

struct Module {
  StringId path = StringId::empty;
  StringId build_id = StringId::empty;  // lower-case hex

  bool operator==(const Module&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Module& m) {
    return Hash::combine(std::move(hash), m.path, m.build_id);
  }
};

struct Thread {
  StringId name = StringId::empty;
  StringId process = StringId::empty;  // the name of its main thread
  StringId cgroup = StringId::empty;
  std::int32_t pid = 0;  // 0 when unknown, as is tid
  std::int32_t tid = 0;

  bool operator==(const Thread&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Thread& t) {
    return Hash::combine(std::move(hash), t.name, t.process, t.cgroup, t.pid, t.tid);
  }
};

// "user", "kernel", "jit", ...
std::string_view kind_name(FrameKind kind);

// What a kind adds to a name in folded stacks: "_[k]", "_[j]", "_[i]", "_[w]" or nothing.
std::string_view kind_suffix(FrameKind kind);

// "/usr/lib/libc.so.6" -> "libc.so.6"
std::string_view module_basename(std::string_view path);

// The name of a frame that has no symbol: "[libc.so.6]", or "[unknown]" when there is no module either.
std::string unnamed_function(std::string_view module_path);

// Whether a code frame's name is such a stand-in.
bool is_unnamed(std::string_view function);

}  // namespace flamewright
