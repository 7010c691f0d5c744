#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace flamewright::x86_64 {

// As much of an instruction as it takes to follow the stack pointer. Registers have the processor's numbers.
struct Instruction {
  static constexpr int kNone = -1;
  static constexpr int kEscaped = 0x100;  // added to the opcodes that follow 0x0f
  static constexpr int kVector = 0x200;   // the opcode of every VEX, EVEX and three-byte instruction

  std::size_t length = 0;
  int opcode = 0;
  bool wide = false;             // 64-bit operands
  bool is_rip_relative = false;  // its memory operand is `displacement` from the next instruction
  int opcode_register = kNone;   // from the opcode's low bits, as push and pop have it
  int reg = kNone;               // ModRM's register, or more bits of the opcode
  int direct = kNone;            // ModRM's other operand, when it is a register
  int memory_base = kNone;       // when it is memory at one register plus `displacement`
  std::int64_t displacement = 0;
  std::int64_t immediate = 0;
  // Offsets in the instruction: of a 4-byte address that is absolute or relative to rip, or 0; and of the
  // immediate.
  std::size_t address_at = 0;
  std::size_t immediate_at = 0;
};

// The target of either is `immediate` from the next instruction.
inline bool is_direct_jump(const Instruction& instruction) {
  return instruction.opcode == 0xe9 || instruction.opcode == 0xeb;
}
inline bool is_conditional_jump(const Instruction& instruction) {
  return (instruction.opcode & ~0xf) == 0x70 || (instruction.opcode & ~0xf) == Instruction::kEscaped + 0x80;
}

// Empty for what is cut short, privileged or unknown.
std::optional<Instruction> decode(std::string_view code);

}  // namespace flamewright::x86_64
