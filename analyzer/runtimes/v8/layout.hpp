#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analyzer/resolve/runtime/target.hpp"
#include "analyzer/runtimes/v8/sampled.h"

namespace flamewright::v8 {

// Where a build of V8 keeps what is read. Offsets are in bytes from the start of an object.
struct Layout {
  v8_settings sampled{};

  std::uint32_t shared_type = 0;  // this and the next six are instance types
  std::uint32_t scope_type = 0;
  std::uint32_t script_type = 0;
  std::uint32_t bytecode_type = 0;
  std::uint32_t table_type = 0;  // of a table of source positions
  std::uint32_t code_type = 0;
  std::uint32_t stream_type = 0;  // of the object that holds instructions; in Node.js 18 that is the Code

  std::uint32_t scope_positions = 0;  // 0 where they follow the names
  std::uint32_t bytecode_start = 0;
  std::uint32_t bytecode_positions = 0;
  std::uint32_t stream_start = 0;
  std::uint32_t code_data = 0;  // deoptimization data, or the bytecode of baseline code
  std::uint32_t code_flags = 0;
  std::uint32_t code_size = 0;
  std::uint32_t baseline_kind = 0;  // the optimizing compilers' are the next two

  std::uint32_t literals_index = 0;  // this and the next three are in the deoptimization data
  std::uint32_t shared_index = 0;
  std::uint32_t inlinings_index = 0;
  std::uint32_t entries_index = 0;
  std::uint32_t safepoint_count = 0;  // in the header of Maglev's table

  bool positions_have_flags = false;  // in the low bits of each code offset, and not in its sign
};

// Empty for a version that is not known, and for a build with compressed pointers.
std::optional<Layout> read_layout(Target& target);

// Such as "V8 12.4".
std::string version_name(Target& target);

}  // namespace flamewright::v8
