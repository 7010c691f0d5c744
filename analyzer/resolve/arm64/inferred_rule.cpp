#include "analyzer/resolve/arm64/inferred_rule.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>

#include "analyzer/resolve/arm64/instruction.hpp"

namespace flamewright::arm64 {
namespace {

// In terms of the registers at the start: `base` + `offset`, or the word there.
struct Value {
  Register base = Register::sp;
  std::int64_t offset = 0;
  bool is_loaded = false;

  bool operator==(const Value&) const = default;
};
using Known = std::optional<Value>;

Known plus(const Known& value, std::int64_t addend) {
  return value && !value->is_loaded ? Known({value->base, value->offset + addend}) : std::nullopt;
}

// What the instructions along one path have done to x29, x30 and sp.
class Path {
 public:
  Path(std::uint64_t start, bool is_return_address) : pc(start) {
    if (is_return_address) set(kLr, std::nullopt);
  }

  void execute(const Instruction& instruction) {
    const unsigned destination = instruction.destination();
    if (instruction.is_call()) {
      set(kLr, std::nullopt);
    } else if (const auto addend = instruction.addend()) {
      set(destination, plus(get(instruction.source()), *addend));
    } else if (const auto access = instruction.memory_access()) {
      transfer(*access);
    } else if (instruction.bits(26, 3) == 4 || instruction.bits(25, 3) == 5) {  // other arithmetic
      // For all but these, number 31 is the zero register.
      const bool may_write_sp = (instruction.word & 0xbfe00000) == 0x8b200000 ||  // add or sub of a register
                                (instruction.word & 0xff800000) == 0x92000000;    // and
      if (destination != kSp || may_write_sp) set(destination, std::nullopt);
    }
  }

  // For a path that has reached a return.
  UnwindRule rule() const {
    const Known sp = get(kSp), lr = get(kLr), fp = get(kFp);
    if (!sp || sp->is_loaded || !lr || (!lr->is_loaded && *lr != Value{Register::lr})) return {};
    const auto place_of = [&](Register name, const Known& value) -> SavedRegister {
      using enum SavedRegister::Where;
      if (!value || (!value->is_loaded && value->offset != 0)) return {name, lost};
      if (!value->is_loaded) return {name, in_register, value->base};
      if (value->base != sp->base)
        return {name, at_register, value->base, static_cast<std::int32_t>(value->offset)};
      return {.name = name, .offset = static_cast<std::int32_t>(value->offset - sp->offset)};
    };
    return without_saved_registers({.kind = UnwindRule::Kind::inferred,
                                    .base = sp->base,
                                    .offset = static_cast<std::int32_t>(sp->offset),
                                    .saved = {place_of(Register::ip, lr), place_of(kFramePointer, fp)}});
  }

  std::uint64_t pc;

 private:
  Known get(unsigned number) const { return number >= kFp ? registers_[number - kFp] : std::nullopt; }
  void set(unsigned number, const Known& value) {
    if (number >= kFp) registers_[number - kFp] = value;
  }

  void transfer(const MemoryAccess& access) {
    using enum MemoryAccess::Indexing;
    const Known base = get(access.base);
    Known slot = plus(base, access.indexing == after ? 0 : access.offset);
    for (const std::optional<unsigned> number : {access.first, access.second}) {
      if (number == kFp || number == kLr) {
        if (access.is_load) {
          set(*number, load(slot));
        } else if (slot) {
          stored_.insert(stored_.begin(), {*slot, get(*number)});
        }
      }
      slot = plus(slot, 8);
    }
    if (access.indexing != none) set(access.base, plus(base, access.offset));
  }

  Known load(const Known& slot) const {
    if (!slot) return std::nullopt;
    const auto stored = std::ranges::find(stored_, *slot, &std::pair<Value, Known>::first);
    return stored != stored_.end() ? stored->second : Value{slot->base, slot->offset, true};
  }

  std::array<Known, 3> registers_{Value{kFramePointer}, Value{Register::lr}, Value{Register::sp}};
  std::vector<std::pair<Value, Known>> stored_;  // the latest first
};

}  // namespace

UnwindRule without_saved_registers(UnwindRule rule) {
  for (unsigned number = 19; number < kFp; ++number)
    rule.saved.push_back({x(number), SavedRegister::Where::lost});
  return rule;
}

UnwindRule infer_rule(const ElfFile& elf, std::uint64_t address, bool is_return_address) {
  constexpr std::size_t kMostInstructions = 4000;
  Code code(elf);
  absl::flat_hash_set<std::uint64_t> seen;
  for (std::vector paths{Path(address, is_return_address)}; !paths.empty();) {
    Path path = std::move(paths.back());
    paths.pop_back();
    while (seen.size() < kMostInstructions && seen.insert(path.pc).second) {
      const Instruction instruction = code.at(path.pc);
      // Tail calls and PLT stubs jump through x16 or x17. Any other register is taken for a jump table's.
      const bool leaves = instruction.is_indirect_jump() && instruction.source() / 2 == 8;
      if (leaves || (instruction.is_return() && instruction.source() >= kLr)) {
        if (UnwindRule rule = path.rule(); rule.kind != UnwindRule::Kind::unknown) return rule;
      }
      if (instruction.is_return() || instruction.is_indirect_jump() || instruction.traps()) break;
      path.execute(instruction);
      path.pc += kInstructionBytes;
      const auto target = instruction.is_call() ? std::nullopt : instruction.branch_target();
      if (target) (instruction.is_direct_jump() ? path : paths.emplace_back(path)).pc = *target;
    }
  }
  return {};
}

}  // namespace flamewright::arm64
