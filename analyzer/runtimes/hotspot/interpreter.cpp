#include "analyzer/runtimes/hotspot/interpreter.hpp"

#include <algorithm>

#include "analyzer/resolve/x86_64/instruction.hpp"
#include "analyzer/runtimes/hotspot/fields.hpp"

namespace flamewright::hotspot {
namespace {

constexpr std::size_t kMostCodelets = 1024;
constexpr std::size_t kMostExits = 256;

// `code` follows a byte that may be a `leave`. An exit pops the return address and restores the caller's
// stack pointer at once, and ends with a jump through a register. 0 when this is none.
std::size_t length_of_exit(std::string_view code) {
  constexpr int kSoon = 4, kMostInstructions = 48, kStackPointer = 4;
  bool has_popped = false, has_restored = false;
  std::size_t length = 0;
  for (int count = 0; count < (has_restored ? kMostInstructions : kSoon); ++count) {
    const auto next = x86_64::decode(code.substr(length));
    if (!next) break;
    length += next->length;
    has_popped |= (next->opcode & ~7) == 0x58;
    has_restored |= has_popped && next->opcode == 0x8b && next->reg == kStackPointer && next->direct >= 0;
    if (next->opcode == 0xc3 || (next->opcode == 0xff && (next->reg & 7) == 4))
      return has_restored ? length : 0;
  }
  return 0;
}

}  // namespace

std::optional<InterpreterMap> InterpreterMap::read(Target& target, const Layout& layout) {
  const std::uint64_t queue = target.value<std::uint64_t>(layout.variable.interpreter).value_or(0);
  const auto start = target.value<std::uint64_t>(queue + layout.stub_queue.buffer);
  const auto size = target.value<std::uint32_t>(queue + layout.stub_queue.end);
  const auto code = start && size ? target.bytes(*start, *size) : std::nullopt;
  if (!code) return std::nullopt;
  InterpreterMap map;
  map.add_exits(*code, *start);
  for (std::size_t offset = 0, count = 0; offset < code->size(); ++count) {
    const std::string_view rest = std::string_view(*code).substr(offset);
    const auto length = field<std::uint32_t>(rest, layout.codelet.size);
    const auto description = target.c_string(field(rest, layout.codelet.description), 128);
    if (length == 0 || count == kMostCodelets || !description) return std::nullopt;
    map.add_codelet(*description, rest.substr(0, length), *start + offset);
    offset += length;
  }
  return map;
}

void InterpreterMap::add_exits(std::string_view code, std::uint64_t start) {
  constexpr char kLeave = '\xc9';
  for (std::size_t at = code.find(kLeave); at != std::string_view::npos && parts_.size() < kMostExits;
       at = code.find(kLeave, at + 1)) {
    if (const std::size_t length = length_of_exit(code.substr(at + 1)))
      parts_.push_back({Part::Kind::exit, {start + at + 1, length}});
  }
}

void InterpreterMap::add_codelet(std::string_view description, std::string_view code, std::uint64_t start) {
  constexpr std::string_view kEntry = "method entry point (kind = ";
  constexpr std::string_view kEnter = "\x55\x48\x8b\xec";  // push rbp; mov rbp, rsp
  const std::size_t kind_at = description.find(kEntry);
  if (kind_at == std::string_view::npos) return;
  std::string_view kind = description.substr(kind_at + kEntry.size());
  kind = kind.substr(0, kind.find(')'));
  const std::size_t enter = code.find(kEnter);
  if ((kind.starts_with("zerolocals") || kind.starts_with("native")) && enter != std::string_view::npos) {
    parts_.push_back({Part::Kind::entry, {start, enter + 2}});
    parts_.push_back({Part::Kind::set_up, {start, code.size()}});
  } else {
    parts_.push_back({Part::Kind::intrinsic, {start, code.size()}, std::string(kind)});
  }
}

const InterpreterMap::Part* InterpreterMap::part_at(std::uint64_t pc) const {
  const auto found = std::ranges::find_if(parts_, [&](const Part& part) { return part.span.holds(pc); });
  return found == parts_.end() ? nullptr : &*found;
}

}  // namespace flamewright::hotspot
