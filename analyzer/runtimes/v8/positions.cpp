#include "analyzer/runtimes/v8/positions.hpp"

#include <algorithm>

namespace flamewright::v8 {
namespace {

// Seven bits a byte, lowest first.
std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// Of the first bytecode and its operands, or 0. Bytecodes 0 and 1 widen the operands of the one that follows.
std::size_t size_of_bytecode(std::string_view code, std::string_view sizes) {
  constexpr std::size_t kWidths = 3;
  const auto byte = [&](std::size_t index) -> std::size_t { return static_cast<std::uint8_t>(code[index]); };
  const std::size_t count = sizes.size() / kWidths, prefix = byte(0) < 2 ? 1 : 0;
  if (prefix >= code.size() || byte(prefix) >= count) return 0;
  return prefix + static_cast<std::uint8_t>(sizes[prefix * (byte(0) + 1) * count + byte(prefix)]);
}

}  // namespace

SourcePosition SourcePosition::unpack(std::uint64_t bits) {
  if ((bits & 1) != 0) return {};  // a line of V8's own source
  return {static_cast<std::int32_t>((bits >> 1) & 0x3fff'ffff) - 1,
          static_cast<std::int32_t>((bits >> 31) & 0xffff) - 1};
}

// Each entry is the difference from the one before. Signed numbers have their sign in the lowest bit.
PositionTable::PositionTable(std::string_view encoded, bool have_flags) {
  for (std::uint64_t offset = 0, bits = 0; !encoded.empty();) {
    offset += static_cast<std::uint32_t>(take_varint(encoded)) >> (have_flags ? 2 : 1);
    const std::uint64_t difference = take_varint(encoded);
    bits += (difference & 1) != 0 ? ~(difference >> 1) : difference >> 1;
    entries_.push_back({offset, SourcePosition::unpack(bits)});
  }
}

PositionTable PositionTable::for_baseline(std::string_view encoded, std::string_view bytecode,
                                          std::string_view sizes) const {
  PositionTable result;
  std::uint64_t machine_offset = static_cast<std::uint32_t>(take_varint(encoded));  // past the prologue
  std::size_t offset = 0;
  while (offset < bytecode.size() && !encoded.empty()) {
    const std::size_t size = size_of_bytecode(bytecode.substr(offset), sizes);
    if (size == 0) return {};
    const SourcePosition position = at(offset);
    if (result.empty() || result.entries_.back().position.character != position.character)
      result.entries_.push_back({machine_offset, position});
    machine_offset += static_cast<std::uint32_t>(take_varint(encoded));
    offset += size;
  }
  return offset == bytecode.size() && encoded.empty() && !empty() ? result : PositionTable{};
}

SourcePosition PositionTable::at(std::uint64_t offset) const {
  const auto after = std::ranges::upper_bound(entries_, offset, {}, &Entry::offset);
  return after == entries_.begin() ? SourcePosition{} : std::prev(after)->position;
}

}  // namespace flamewright::v8
