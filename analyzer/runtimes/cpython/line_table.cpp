#include "analyzer/runtimes/cpython/line_table.hpp"

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::cpython {
namespace {

// Pairs of how many bytes come before a change of line, and that change.
std::uint32_t line_in_3_9(ByteCursor table, std::uint32_t line, std::int64_t offset) {
  while (!table.at_end() && (offset -= table.u8()) >= 0) line += table.read<std::int8_t>();
  return line;
}

// Pairs of how many bytes follow a change of line, and that change.
std::uint32_t line_in_3_10(ByteCursor table, std::uint32_t line, std::int64_t offset) {
  constexpr int kNoLine = -128;
  while (!table.at_end()) {
    offset -= table.u8();
    const int change = +table.read<std::int8_t>();
    if (change != kNoLine) line += change;
    if (offset < 0) return change == kNoLine ? 0 : line;
  }
  return 0;
}

// Six bits a byte, lowest first, with the sign in the lowest of all.
std::uint32_t read_line_change(ByteCursor& table) {
  std::uint32_t value = 0;
  for (int shift = 0; shift < 32; shift += 6) {
    const std::uint32_t byte = table.u8();
    value |= (byte & 63) << shift;
    if ((byte & 64) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

// Each entry starts with the only byte whose top bit is set: four bits of form, and three of length.
std::uint32_t line_in_locations(ByteCursor table, std::uint32_t line, std::int64_t offset) {
  constexpr int kSameLine = 10, kNoColumns = 13, kNoLocation = 15;
  while (!table.at_end()) {
    const int first = table.u8(), form = first >> 3 & 15;
    if ((first & 128) == 0) continue;
    if (form > kSameLine && form < kNoColumns) line += form - kSameLine;
    if (form >= kNoColumns && form != kNoLocation) line += read_line_change(table);
    offset -= 2 * ((first & 7) + 1);
    if (offset < 0) return form == kNoLocation ? 0 : line;
  }
  return 0;
}

}  // namespace

std::uint32_t line_at(std::string_view table, int minor, std::uint32_t first_line, std::int32_t offset) {
  if (offset < 0) return first_line;
  const auto decode = minor == 9 ? line_in_3_9 : minor == 10 ? line_in_3_10 : line_in_locations;
  return decode(ByteCursor(table), first_line, offset);
}

}  // namespace flamewright::cpython
