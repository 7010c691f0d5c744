#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// Before V8 14, Maglev keeps no source positions. It does keep, for each call, the interpreter's frames that
// would replace its own if the code were thrown away meanwhile.
namespace flamewright::v8 {

struct CallSite {
  std::uint32_t return_offset;
  std::uint32_t entry;  // in the deoptimization data
};

struct SafepointHeader {
  static constexpr std::size_t kBytes = 16;

  // `length_at` is Layout::safepoint_count.
  SafepointHeader(std::string_view bytes, std::size_t length_at);
  std::size_t table_bytes() const;
  // From the bytes that follow the header.
  std::vector<CallSite> call_sites(std::string_view table) const;

  std::uint32_t count = 0;
  std::uint32_t register_bytes = 0;
  std::uint32_t offset_bytes = 0;
  std::uint32_t entry_bytes = 0;
};

struct ReplacingFrame {
  std::int32_t bytecode_offset;  // -1 at the function's entry
  std::int32_t literal;          // its SharedFunctionInfo
};

// Of the translation at `start`, outermost first. `operand_counts` is V8's table of 32-bit counts by opcode.
// Empty when it makes no sense.
std::vector<ReplacingFrame> replacing_frames(std::string_view translations, std::size_t start,
                                             std::string_view operand_counts);

}  // namespace flamewright::v8
