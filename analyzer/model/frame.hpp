#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "analyzer/model/ids.hpp"

namespace flamewright {

enum class FrameRole : std::uint8_t {
  code,
  waker,   // code of the thread that ended a wait
  thread,  // a thread's name, at the root of its stacks
  marker,  // a note about the stack, such as kTruncatedMarker
};
enum class Privilege : std::uint8_t { user, kernel };
enum class Runtime : std::uint8_t {
  native,
  jit,     // compiled while the program ran
  script,  // interpreted
};

// A frame's type reduced to one category, for a colour or for a suffix in folded stacks.
// The numbers are stored in files: add to the end.
enum class FrameKind : std::uint8_t { user, kernel, jit, inlined, waker, thread, marker, script };
inline constexpr std::size_t kFrameKinds = 8;

constexpr bool is_code(FrameKind kind) { return kind != FrameKind::thread && kind != FrameKind::marker; }

struct FrameType {
  FrameRole role = FrameRole::code;
  Privilege privilege = Privilege::user;
  Runtime runtime = Runtime::native;
  bool inlined = false;
  bool in_interpreter = false;  // native code that only runs the scripts in its stack, so views fold it away

  static FrameType of(FrameKind kind);
  // The role comes first, then the privilege: an inlined kernel frame is of kind `kernel`.
  FrameKind kind() const;
  bool operator==(const FrameType&) const = default;
};

// Markers stand between a thread's name and its code, in this order.
inline constexpr std::string_view kOffCpuMarker = "[off-cpu]";         // blocked, in a wall-clock profile
inline constexpr std::string_view kTruncatedMarker = "[truncated]";    // deeper than the recorder's limit
inline constexpr std::string_view kIncompleteMarker = "[incomplete]";  // the callers could not be found
// After a wait's innermost frame. The waker's thread and stack follow it, outermost first.
inline constexpr std::string_view kWokenByMarker = "[woken by]";

// A place in a module's code. A function and those inlined into it there share one. 0 means unknown.
struct Location {
  std::uint64_t address = 0;         // in the module's range; a caller's is inside its call instruction
  std::uint64_t function_start = 0;  // only for a function without a symbol: where its FDE begins

  bool operator==(const Location&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Location& l) {
    return Hash::combine(std::move(hash), l.address, l.function_start);
  }
};

struct Frame {
  StringId function = StringId::empty;
  ModuleId module = ModuleId::none;
  StringId file = StringId::empty;
  std::uint32_t line = 0;  // 0 when unknown
  LocationId location = LocationId::none;
  FrameType type;
  bool unsymbolized = false;  // `function` is only a placeholder_name()

  FrameKind kind() const { return type.kind(); }
  bool operator==(const Frame&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Frame& f) {
    return Hash::combine(std::move(hash), f.function, f.module, f.file, f.line, f.location, f.type.role,
                         f.type.inlined);
  }
};

// The addresses of a module's code, as pprof's Mapping gives them. All 0 when the profile has none.
struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t limit = 0;
  std::uint64_t file_offset = 0;  // of `start`

  bool operator==(const AddressRange&) const = default;
};

struct Module {
  StringId path = StringId::empty;
  StringId build_id = StringId::empty;  // lower-case hex
  AddressRange range;

  bool operator==(const Module&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Module& m) {
    return Hash::combine(std::move(hash), m.path, m.build_id, m.range.start);
  }
};

// "user", "kernel", "jit", ...
std::string_view kind_name(FrameKind kind);

// What a kind adds to a name in folded stacks: "_[k]", "_[j]", "_[i]", "_[w]" or nothing.
std::string_view kind_suffix(FrameKind kind);

// "/usr/lib/libc.so.6" -> "libc.so.6"
std::string_view module_basename(std::string_view path);
bool is_shared_library(std::string_view basename);

// Without what compilers add to the clones and parts of a function: "f.isra.0.cold" -> "f".
std::string_view without_compiler_suffixes(std::string_view symbol);

// The name of a frame that has no symbol: "[libc.so.6]", or "[unknown]" when there is no module either.
std::string placeholder_name(std::string_view module_path);

}  // namespace flamewright
