#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace flamewright::v8 {

inline constexpr std::int32_t kNotInlined = -1;

// A place in a script.
struct SourcePosition {
  std::int32_t character = -1;  // -1 when unknown
  std::int32_t inlining = kNotInlined;

  // From the bits in which V8 packs it.
  static SourcePosition unpack(std::uint64_t bits);
};

// The source positions of some bytecode or machine code.
class PositionTable {
 public:
  PositionTable() = default;
  // From V8's encoding. `have_flags` is Layout::positions_have_flags.
  PositionTable(std::string_view encoded, bool have_flags);

  // This table of `bytecode`, for the baseline code that was made of it. `encoded` gives the size of the
  // machine code of each bytecode, and `sizes` is V8's table of the sizes of bytecodes. Empty if they
  // disagree.
  PositionTable for_baseline(std::string_view encoded, std::string_view bytecode,
                             std::string_view sizes) const;

  SourcePosition at(std::uint64_t offset) const;
  bool empty() const { return entries_.empty(); }
  std::size_t bytes_held() const { return entries_.size() * sizeof(Entry); }

 private:
  struct Entry {
    std::uint64_t offset;
    SourcePosition position;
  };

  std::vector<Entry> entries_;  // by rising offset
};

}  // namespace flamewright::v8
