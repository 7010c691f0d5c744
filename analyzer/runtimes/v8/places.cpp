#include "analyzer/runtimes/v8/places.hpp"

namespace flamewright::v8 {
namespace {

constexpr std::string_view kBytecodeSizes = "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE";
constexpr std::string_view kOperandCounts =
    "_ZZN2v88internal29TranslationOpcodeOperandCountENS0_17TranslationOpcodeEE6counts";

constexpr std::size_t kInliningBytes = 16;  // a source position, then an index into the literals
constexpr std::size_t kMostInlinings = 1024;
constexpr std::size_t kDeepestInlining = 64;
constexpr std::size_t kLargestConstant = 4096;
constexpr std::size_t kBytesPerTable = 100;
constexpr std::uint64_t kWeakBit = 2;

// Outermost first. Empty unless each position lies in the function that it is said to.
std::vector<SourceFrame> inlined_frames(const Function& outermost, const std::vector<Inlining>& inlinings,
                                        SourcePosition position) {
  std::vector<SourceFrame> frames;
  while (frames.size() < kDeepestInlining) {
    const auto index = static_cast<std::size_t>(position.inlining);
    const bool is_inlined = position.inlining != kNotInlined;
    if (is_inlined && (index >= inlinings.size() || !inlinings[index].function)) break;
    const Function& function = is_inlined ? *inlinings[index].function : outermost;
    // A function's entry has no position, or that of the keyword, which comes before its start.
    if (position.character > function.end) break;
    frames.push_back(function.frame_at(std::max(position.character, function.start)));
    if (!is_inlined) {
      std::ranges::reverse(frames);
      return frames;
    }
    position = inlinings[index].call;
  }
  return {};
}

}  // namespace

SourceFrame Places::in_bytecode(const Function& function, std::int64_t offset) {
  if (offset < 0) return function.frame_at(function.start);
  const PositionTable& positions = positions_of(function);
  const std::int32_t character = positions.at(static_cast<std::uint64_t>(offset)).character;
  return function.frame_at(positions.empty() ? -1 : std::max(character, function.start));
}

std::vector<SourceFrame> Places::in_code(CompiledCode& code, std::uint64_t address) {
  if (!code.tables) code.tables = read_tables(code);
  if (!code.tables) return {};
  const CodeTables& tables = *code.tables;
  const std::uint64_t offset = address - code.head.instructions.start;
  if (tables.has_only_calls) return at_call(code, offset + 1);
  if (!tables.positions.empty())
    return inlined_frames(*code.function, tables.inlinings, tables.positions.at(offset));
  if (code.head.kind == CodeKind::baseline) return {code.function->frame_at(-1)};
  return {};
}

void Places::clear() {
  bytecode_positions_.clear();
  bytes_held_ = 0;
}

// Bytecode that is moved, or dropped and made again, has the same positions, so the function's own is read.
const PositionTable& Places::positions_of(const Function& function) {
  const auto [known, is_new] = bytecode_positions_.try_emplace(function.key);
  if (is_new) bytes_held_ += kBytesPerTable;
  const auto code = known->second.empty() ? functions_.code_of(function) : std::nullopt;
  if (!code) return known->second;
  const Layout& layout = heap_.layout();
  const std::size_t size = layout.bytecode_positions + 8;
  Fields object = heap_.fields(*code, size);
  if (heap_.is(object, layout.code_type)) object = heap_.fields(object.at(layout.code_data), size);
  // With --interpreted-frames-native-stack, the bytecode is the first field of an InterpreterData.
  if (!heap_.is(object, layout.bytecode_type)) object = heap_.fields(object.at(8), size);
  const std::uint64_t table = object.at(layout.bytecode_positions);
  if (!heap_.is(object, layout.bytecode_type) || !heap_.is(heap_.fields(table, 8), layout.table_type))
    return known->second;
  const Fields encoded = heap_.byte_array(table);
  if (functions_.code_of(function) == code) known->second = {encoded.bytes, layout.positions_have_flags};
  bytes_held_ += known->second.bytes_held();
  return known->second;
}

std::optional<CodeTables> Places::read_tables(const CompiledCode& code) {
  const CodeHead& head = code.head;
  CodeTables tables;
  if (head.kind == CodeKind::baseline) {
    tables.positions = baseline_positions(code);
  } else {
    tables.positions = {heap_.byte_array(head.table).bytes, heap_.layout().positions_have_flags};
    tables.has_only_calls = head.kind == CodeKind::maglev && tables.positions.empty();
    if (tables.has_only_calls) {
      tables.calls = read_call_sites(head);
    } else {
      tables.inlinings = read_inlinings(head);
    }
  }
  // Since the sample, another function and its code may have taken the addresses of this one and its code.
  if (!space_.is_unchanged(head) || !functions_.code_of(*code.function)) return std::nullopt;
  bytes_held_ += tables.positions.bytes_held() + tables.inlinings.size() * sizeof(Inlining) +
                 tables.calls.size() * sizeof(CallSite);
  return tables;
}

PositionTable Places::baseline_positions(const CompiledCode& code) {
  const Layout& layout = heap_.layout();
  std::uint64_t bytecode = code.head.data;
  if (const Fields data = heap_.fields(bytecode, 16); !heap_.is(data, layout.bytecode_type))
    bytecode = data.at(8);
  return positions_of(*code.function)
      .for_baseline(heap_.byte_array(code.head.table).bytes,
                    heap_.byte_array(bytecode, layout.bytecode_start).bytes, constant(kBytecodeSizes));
}

std::vector<Inlining> Places::read_inlinings(const CodeHead& head) {
  const Fields table = heap_.byte_array(head.inlinings);
  std::vector<Inlining> inlinings(std::min(table.bytes.size() / kInliningBytes, kMostInlinings));
  absl::flat_hash_map<std::int32_t, std::shared_ptr<const Function>> by_literal;
  for (std::size_t index = 0; index < inlinings.size(); ++index) {
    const auto literal = table.at<std::int32_t>(index * kInliningBytes + 8);
    const auto [known, is_new] = by_literal.try_emplace(literal);
    // A function that is inlined into itself has no literal.
    if (is_new) known->second = literal < 0 ? functions_.at(head.shared) : literal_function(head, literal);
    inlinings[index] = {known->second, SourcePosition::unpack(table.at(index * kInliningBytes))};
  }
  return inlinings;
}

// The table of safepoints follows the instructions.
std::vector<CallSite> Places::read_call_sites(const CodeHead& head) {
  const std::uint64_t table = head.instructions.start + head.instructions.size;
  const SafepointHeader header(heap_.memory(table, SafepointHeader::kBytes).bytes,
                               heap_.layout().safepoint_count);
  return header.call_sites(heap_.memory(table + SafepointHeader::kBytes, header.table_bytes()).bytes);
}

std::vector<SourceFrame> Places::at_call(const CompiledCode& code, std::uint64_t return_offset) {
  constexpr std::uint64_t kWordsPerEntry = 3;  // the second says where its translation starts
  const CodeHead& head = code.head;
  const auto call = std::ranges::find(code.tables->calls, return_offset, &CallSite::return_offset);
  if (call == code.tables->calls.end()) return {};
  const std::uint64_t start =
      heap_.element(head.data, heap_.layout().entries_index + kWordsPerEntry * call->entry + 1) >> 32;
  const Fields translations = heap_.byte_array(heap_.element(head.data, 0));
  std::vector<SourceFrame> frames;
  for (const ReplacingFrame& frame : replacing_frames(translations.bytes, start, constant(kOperandCounts))) {
    const auto function = literal_function(head, frame.literal);
    if (!function || frames.size() == kDeepestInlining || (frames.empty() && function != code.function))
      return {};
    frames.push_back(in_bytecode(*function, frame.bytecode_offset));
  }
  return space_.is_unchanged(head) ? frames : std::vector<SourceFrame>{};
}

std::shared_ptr<const Function> Places::literal_function(const CodeHead& head, std::int32_t literal) {
  return functions_.at(heap_.element(head.literals, static_cast<std::uint32_t>(literal)) & ~kWeakBit);
}

std::string_view Places::constant(std::string_view symbol) {
  const auto [known, is_new] = constants_.try_emplace(symbol);
  if (!is_new) return known->second;
  if (const auto found = target_.symbols(symbol, SymbolScope::all); !found.empty())
    known->second = target_.read_file(found[0].span.start, std::min(found[0].span.size, kLargestConstant));
  return known->second;
}

}  // namespace flamewright::v8
