#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/unwind/registers.hpp"

namespace flamewright::arm64 {

inline constexpr std::uint64_t kInstructionBytes = 4;
// As instructions and DWARF number them.
inline constexpr unsigned kFp = 29, kLr = 30, kSp = 31, kPc = 32;

// Three pairs trade places, so that `sp`, `ip` and the frame pointer are the same Register on every CPU.
constexpr Register x(unsigned number) {
  for (const auto& [own, common] :
       {std::pair(kFp, kFramePointer), {kSp, Register::sp}, {kPc, Register::ip}}) {
    if (number == own) return common;
    if (number == static_cast<unsigned>(common)) return static_cast<Register>(own);
  }
  return static_cast<Register>(number);
}

// A load or store at a constant distance from a register.
struct MemoryAccess {
  enum class Indexing : std::uint8_t { none, before, after };  // when the offset is added to the base itself

  unsigned base = 0;
  std::int64_t offset = 0;
  Indexing indexing = Indexing::none;
  bool is_load = false;
  // Only whole general registers are named.
  std::optional<unsigned> first, second;
};

// What the unwinder and the readers of code need of an instruction.
struct Instruction {
  std::uint32_t word = 0;
  std::uint64_t address = 0;

  unsigned bits(unsigned low, unsigned count) const { return word >> low & ((1U << count) - 1); }
  std::int64_t signed_bits(unsigned low, unsigned count) const {
    return static_cast<std::int32_t>(word << (32 - low - count)) >> (32 - count);
  }
  unsigned destination() const { return bits(0, 5); }
  unsigned source() const { return bits(5, 5); }

  bool is_direct_jump() const { return bits(26, 6) == 0x05; }
  bool is_direct_call() const { return bits(26, 6) == 0x25; }
  // These three include the forms that check a signature.
  bool is_indirect_jump() const { return (word & 0xfee00000) == 0xd6000000; }
  bool is_indirect_call() const { return (word & 0xfee00000) == 0xd6200000; }
  bool is_return() const { return (word & 0xffe00000) == 0xd6400000; }
  bool is_call() const { return is_direct_call() || is_indirect_call(); }
  bool traps() const { return bits(16, 16) == 0 || bits(21, 11) == 0x6a1; }  // udf, brk
  bool is_adrp() const { return (word & 0x9f000000) == 0x90000000; }

  // Of a direct jump, call or conditional branch.
  std::optional<std::uint64_t> branch_target() const;
  // What adr or adrp puts in its destination.
  std::optional<std::uint64_t> address_taken() const;
  // Of an add or sub of a constant that sets no flags. `mov` to or from sp is one.
  std::optional<std::int64_t> addend() const;
  std::optional<MemoryAccess> memory_access() const;
};

// The instructions of a binary, read a block at a time.
class Code {
 public:
  // `elf` must outlive it.
  explicit Code(const ElfFile& elf) : elf_(elf) {}

  // Where the file has none, it is one that traps.
  Instruction at(std::uint64_t address);

 private:
  const ElfFile& elf_;
  std::uint64_t start_ = 0;
  std::string block_;
};

}  // namespace flamewright::arm64
