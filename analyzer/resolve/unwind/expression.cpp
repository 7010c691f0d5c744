#include "analyzer/resolve/unwind/expression.hpp"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright {

std::optional<UnwindRule> simple_expression(const Architecture& architecture, std::string_view expression) {
  ByteCursor cursor(expression);
  const unsigned number = cursor.u8() - unsigned{DW_OP_breg0};
  const auto base =
      number <= DW_OP_breg31 - DW_OP_breg0 ? architecture.register_numbered(number) : std::nullopt;
  if (!base || base == Register::ip) return std::nullopt;
  UnwindRule rule{.base = *base, .offset = static_cast<std::int32_t>(cursor.sleb())};
  if (!cursor.at_end()) {
    if (cursor.u8() != DW_OP_deref) return std::nullopt;
    rule.indirect = true;
  }
  if (!cursor.at_end()) {
    if (cursor.u8() != DW_OP_plus_uconst) return std::nullopt;
    rule.addend = static_cast<std::int32_t>(cursor.uleb());
  }
  return cursor.ok() && cursor.at_end() ? std::optional(rule) : std::nullopt;
}

bool is_safe_to_evaluate(std::string_view expression) {
  constexpr std::array<unsigned, 23> kWithoutOperands{
      DW_OP_deref, DW_OP_dup, DW_OP_drop, DW_OP_over, DW_OP_swap, DW_OP_rot, DW_OP_and, DW_OP_minus,
      DW_OP_mul,   DW_OP_neg, DW_OP_not,  DW_OP_or,   DW_OP_plus, DW_OP_shl, DW_OP_shr, DW_OP_shra,
      DW_OP_xor,   DW_OP_eq,  DW_OP_ge,   DW_OP_gt,   DW_OP_le,   DW_OP_lt,  DW_OP_ne};
  ByteCursor cursor(expression);
  while (!cursor.at_end()) {
    const unsigned opcode = cursor.u8();
    if (opcode >= DW_OP_const1u && opcode <= DW_OP_const8s) {
      cursor.skip(1U << (opcode - DW_OP_const1u) / 2);
    } else if (opcode == DW_OP_constu || opcode == DW_OP_consts || opcode == DW_OP_plus_uconst ||
               opcode - DW_OP_breg0 <= static_cast<unsigned>(Register::ip)) {
      cursor.uleb();
    } else if ((opcode < DW_OP_lit0 || opcode > DW_OP_lit31) &&
               std::ranges::find(kWithoutOperands, opcode) == kWithoutOperands.end()) {
      return false;
    }
  }
  return cursor.ok();
}

}  // namespace flamewright
