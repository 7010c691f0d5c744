#include "analyzer/resolve/x86_64/instruction.hpp"

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::x86_64 {
namespace {

// What follows each opcode, sixteen to a row.
//   .  nothing     b  1-byte immediate   w  2-byte   z  2 or 4   v  2, 4 or 8   x  not decoded
//   m  ModRM       B  ModRM and b        Z  ModRM and z          t  ModRM, and an immediate if it is `test`
constexpr std::string_view kPlainOperands =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmxxxxzZbBxxxx"
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmx"
    "..........x.xx.."
    "xxxx....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xxxxxx"
    "mmmmxxxxmmmmmmmm"
    "bbbbxxxxzzxbxxxx"
    "xxxxx.tt..xx..mm";
constexpr std::string_view kEscapedOperands =
    "xmxxx.xxxxxxxmxx"
    "mmmmmmmmmmmmmmmm"
    "xxxxxxxxmmmmmmmm"
    "x.xxxxxxmxBxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.xxxxmmmm"
    "zzzzzzzzzzzzzzzz"
    "mmmmmmmmmmmmmmmm"
    "xx.mBmxxxxxmBmmm"
    "mmxmxxmmmxBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmx";
static_assert(kPlainOperands.size() == 256 && kEscapedOperands.size() == 256);

constexpr std::string_view kLegacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";

std::int64_t read_signed(ByteCursor& cursor, std::size_t size) {
  switch (size) {
    case 1:
      return cursor.read<std::int8_t>();
    case 2:
      return cursor.read<std::int16_t>();
    case 4:
      return cursor.read<std::int32_t>();
    case 8:
      return cursor.read<std::int64_t>();
    default:
      return 0;
  }
}

void read_modrm(ByteCursor& cursor, int rex, Instruction& instruction) {
  const int modrm = cursor.u8();
  const int mode = modrm >> 6;
  int base = modrm & 7;
  instruction.reg = (modrm >> 3 & 7) | (rex & 4) << 1;
  if (mode == 3) {
    instruction.direct = base | (rex & 1) << 3;
    return;
  }
  instruction.is_rip_relative = mode == 0 && base == 5;
  bool indexed = false;
  if (base == 4) {
    const int sib = cursor.u8();
    indexed = (sib >> 3 & 7) != 4 || (rex & 2) != 0;
    base = sib & 7;
  }
  const bool has_base = mode != 0 || base != 5;
  if (!has_base) instruction.address_at = cursor.position();
  instruction.displacement = read_signed(cursor, mode == 2 || !has_base ? 4 : static_cast<std::size_t>(mode));
  if (has_base && !indexed) instruction.memory_base = base | (rex & 1) << 3;
}

// Reads the rest of a VEX or EVEX prefix and the opcode. Returns the letter for its operands.
char read_vector_opcode(ByteCursor& cursor, int prefix) {
  const int selector = cursor.u8();
  const int map = prefix == 0xc5 ? 1 : selector & 7;
  if (prefix != 0xc5) cursor.skip(prefix == 0xc4 ? 1 : 2);
  const char escaped = kEscapedOperands[cursor.u8()];
  if (map == 3) return 'B';
  return map == 1 && (escaped == 'B' || escaped == '.') ? escaped : 'm';
}

char read_opcode(ByteCursor& cursor, std::uint8_t first, Instruction& instruction) {
  if (first == 0xc4 || first == 0xc5 || first == 0x62) {
    instruction.opcode = Instruction::kVector;
    return read_vector_opcode(cursor, first);
  }
  instruction.opcode = first;
  if (first != 0x0f) return kPlainOperands[first];
  const std::uint8_t second = cursor.u8();
  instruction.opcode = Instruction::kEscaped + second;
  if (second == 0x38 || second == 0x3a) {
    instruction.opcode = Instruction::kVector;
    cursor.skip(1);
  }
  return kEscapedOperands[second];
}

std::size_t immediate_size(char operands, const Instruction& instruction, bool narrow) {
  const std::size_t full = narrow && !instruction.wide ? 2 : 4;
  switch (operands) {
    case 'b':
    case 'B':
      return 1;
    case 'w':
      return 2;
    case 'z':
    case 'Z':
      return full;
    case 'v':
      return instruction.wide ? 8 : full;
    case 't':
      if ((instruction.reg & 7) > 1) return 0;
      return instruction.opcode == 0xf6 ? 1 : full;
    default:
      return 0;
  }
}

}  // namespace

std::optional<Instruction> decode(std::string_view code) {
  ByteCursor cursor(code);
  bool narrow = false;
  std::uint8_t byte = cursor.u8();
  for (; kLegacyPrefixes.find(static_cast<char>(byte)) != std::string_view::npos; byte = cursor.u8()) {
    narrow = narrow || byte == 0x66;
  }
  const int rex = (byte & 0xf0) == 0x40 ? byte : 0;
  if (rex != 0) byte = cursor.u8();

  Instruction instruction{.wide = (rex & 8) != 0, .opcode_register = (byte & 7) | (rex & 1) << 3};
  const char operands = read_opcode(cursor, byte, instruction);
  if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 't')
    read_modrm(cursor, rex, instruction);
  instruction.immediate_at = cursor.position();
  instruction.immediate = read_signed(cursor, immediate_size(operands, instruction, narrow));
  instruction.length = cursor.position();
  return operands != 'x' && cursor.ok() ? std::optional(instruction) : std::nullopt;
}

}  // namespace flamewright::x86_64
