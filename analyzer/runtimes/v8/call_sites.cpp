#include "analyzer/runtimes/v8/call_sites.hpp"

#include <array>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::v8 {
namespace {

constexpr std::uint32_t kMostSafepoints = 1 << 14;
constexpr std::size_t kMostOperations = 1 << 13;
constexpr std::uint32_t kMostOperands = 8;
constexpr std::uint8_t kInterpretedFrameOpcodes = 2;
constexpr std::uint8_t kScriptFrameOpcodes = 4;  // those, and two for builtins that call back

std::uint32_t take_integer(ByteCursor& cursor, std::uint32_t bytes) {
  std::uint32_t value = 0;
  for (std::uint32_t index = 0; index < bytes; ++index)
    value |= static_cast<std::uint32_t>(std::uint64_t{cursor.u8()} << (8 * index));
  return value;
}

std::int32_t signed_operand(std::uint32_t bits) {
  const auto magnitude = static_cast<std::int32_t>(bits >> 1);
  return (bits & 1) != 0 ? -magnitude : magnitude;
}

struct Operation {
  std::uint8_t opcode = 0;
  std::array<std::uint32_t, kMostOperands> operands{};
};

class OperationReader {
 public:
  OperationReader(std::string_view translations, std::size_t start, std::string_view operand_counts)
      : cursor_(translations, start), counts_(operand_counts) {}

  bool ok() const { return cursor_.ok(); }

  Operation next() {
    Operation operation{cursor_.u8()};
    const std::uint32_t count = ByteCursor(counts_, operation.opcode * sizeof count).u32();
    if (count > kMostOperands) cursor_.fail();
    for (std::uint32_t index = 0; index < count && ok(); ++index)
      operation.operands[index] = static_cast<std::uint32_t>(cursor_.uleb());
    return operation;
  }

  // The last opcode says that so many operations are as in an earlier translation. Larger bytes abbreviate
  // it.
  std::size_t repeats_in(const Operation& operation) const {
    const std::size_t opcodes = counts_.size() / sizeof(std::uint32_t);
    if (operation.opcode >= opcodes) return operation.opcode - opcodes;
    return operation.opcode == opcodes - 1 ? operation.operands[0] : 0;
  }

 private:
  ByteCursor cursor_;
  std::string_view counts_;
};

}  // namespace

SafepointHeader::SafepointHeader(std::string_view bytes, std::size_t length_at) {
  ByteCursor cursor(bytes, length_at);
  const std::uint32_t length = cursor.u32(), sizes = cursor.u32();
  const bool has_entries = (sizes & 1) != 0;
  count = has_entries && length <= kMostSafepoints ? length : 0;
  register_bytes = (sizes >> 1) & 7;
  offset_bytes = (sizes >> 4) & 7;
  entry_bytes = (sizes >> 7) & 7;
}

std::size_t SafepointHeader::table_bytes() const {
  return std::size_t{count} * (2 * offset_bytes + entry_bytes + 1 + register_bytes);
}

std::vector<CallSite> SafepointHeader::call_sites(std::string_view table) const {
  std::vector<CallSite> sites;
  for (ByteCursor cursor(table); !cursor.at_end();) {
    const std::uint32_t offset = take_integer(cursor, offset_bytes);
    // These are stored as one more. A call returns to the trampoline once its code has been thrown away.
    const std::uint32_t entry = take_integer(cursor, entry_bytes);
    const std::uint32_t trampoline = take_integer(cursor, offset_bytes);
    cursor.skip(1 + register_bytes);
    if (entry != 0) sites.insert(sites.end(), {{offset, entry - 1}, {trampoline - 1, entry - 1}});
  }
  return sites;
}

std::vector<ReplacingFrame> replacing_frames(std::string_view translations, std::size_t start,
                                             std::string_view operand_counts) {
  OperationReader own(translations, start, operand_counts);
  const Operation begin = own.next();
  OperationReader earlier(translations, start - begin.operands[0], operand_counts);
  earlier.next();
  std::vector<ReplacingFrame> frames;
  std::int32_t frames_left = signed_operand(begin.operands[2]);
  for (std::size_t count = 0, repeats = 0; frames_left > 0; ++count) {
    Operation operation = earlier.next();
    if (repeats == 0) {
      const Operation read = own.next();
      repeats = own.repeats_in(read);
      if (repeats == 0) operation = read;
    }
    if (count == kMostOperations || !own.ok() || (repeats != 0 && !earlier.ok())) return {};
    if (repeats != 0) --repeats;
    if (operation.opcode < kScriptFrameOpcodes) --frames_left;
    if (operation.opcode < kInterpretedFrameOpcodes)
      frames.push_back({signed_operand(operation.operands[0]), signed_operand(operation.operands[1])});
  }
  return frames;
}

}  // namespace flamewright::v8
