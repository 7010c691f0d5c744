#include "analyzer/resolve/arm64/instruction.hpp"

#include <array>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::arm64 {

std::optional<std::uint64_t> Instruction::branch_target() const {
  const auto ahead = [&](std::int64_t steps) {
    return address + static_cast<std::uint64_t>(steps) * kInstructionBytes;
  };
  if (is_direct_jump() || is_direct_call()) return ahead(signed_bits(0, 26));
  if (bits(24, 8) == 0x54 || bits(25, 6) == 0x1a) return ahead(signed_bits(5, 19));  // b.cond, cbz, cbnz
  if (bits(25, 6) == 0x1b) return ahead(signed_bits(5, 14));                         // tbz, tbnz
  return std::nullopt;
}

std::optional<std::uint64_t> Instruction::address_taken() const {
  if (bits(24, 5) != 0x10) return std::nullopt;
  const auto distance = static_cast<std::uint64_t>(signed_bits(5, 19) * 4 + bits(29, 2));
  return is_adrp() ? page_start(address) + (distance << 12) : address + distance;
}

std::optional<std::int64_t> Instruction::addend() const {
  if ((word & 0xbf800000) != 0x91000000) return std::nullopt;
  const std::int64_t amount = std::int64_t{bits(10, 12)} << (12 * bits(22, 1));
  return bits(30, 1) == 0 ? amount : -amount;
}

std::optional<MemoryAccess> Instruction::memory_access() const {
  using enum MemoryAccess::Indexing;
  constexpr std::array kIndexing{none, after, none, before};
  const bool is_vector = bits(26, 1) != 0;
  const unsigned size = bits(30, 2);
  MemoryAccess access{.base = source(), .is_load = bits(22, 1) != 0};
  if ((word & 0x3a000000) == 0x28000000) {  // a pair
    access.offset = signed_bits(15, 7) * (4 << (is_vector ? size : size / 2));
    access.indexing = kIndexing[bits(23, 2)];
    if (!is_vector && size == 2) {
      access.first = destination();
      access.second = bits(10, 5);
    }
    return access;
  }
  if ((word & 0x3b000000) == 0x39000000) {
    access.offset = std::int64_t{bits(10, 12)} << (is_vector && bits(23, 1) != 0 ? 4 : size);
  } else if ((word & 0x3b200000) == 0x38000000) {
    access.offset = signed_bits(12, 9);
    access.indexing = kIndexing[bits(10, 2)];
  } else {
    return std::nullopt;
  }
  if (!is_vector && size == 3 && bits(23, 1) == 0) access.first = destination();
  return access;
}

Instruction Code::at(std::uint64_t address) {
  constexpr std::uint64_t kBlockBytes = 512;
  if (address - start_ >= block_.size()) {
    start_ = address;
    block_ = elf_.read_loaded(address, kBlockBytes);
  }
  return {ByteCursor(block_, address - start_).u32(), address};
}

}  // namespace flamewright::arm64
