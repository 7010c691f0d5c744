#include "analyzer/resolve/x86_64/inferred_rule.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>

#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright::x86_64 {
namespace {

constexpr int kMostInstructions = 4000;
constexpr std::uint64_t kFarthestPrologue = 4096;
constexpr std::size_t kLongestInstruction = 15;
constexpr int kStackPointerNumber = 4;
constexpr int kFramePointerNumber = 5;

// The registers that a function must preserve, with the processor's numbers.
constexpr std::array<std::pair<Register, int>, 6> kPreserved{{{Register::bx, 3},
                                                              {Register::bp, 5},
                                                              {Register::r12, 12},
                                                              {Register::r13, 13},
                                                              {Register::r14, 14},
                                                              {Register::r15, 15}}};

// An address, in terms of a register's value where the walk began.
struct Place {
  Register base;
  std::int64_t offset;
  bool operator==(const Place&) const = default;
};
using MaybePlace = std::optional<Place>;

MaybePlace moved(MaybePlace place, std::int64_t distance) {
  if (place) place->offset += distance;
  return place;
}

// The register that a one-byte opcode writes its result to.
int destination_of(const Instruction& instruction) {
  const int opcode = instruction.opcode;
  const int variant = instruction.reg & 7;
  if (opcode < 0x38) return (opcode & 2) != 0 ? instruction.reg : instruction.direct;
  if (opcode >= 0xb8 && opcode <= 0xbf) return instruction.opcode_register;
  switch (opcode) {
    case 0x63:
    case 0x69:
    case 0x6b:
    case 0x8b:
    case 0x8d:
      return instruction.reg;
    case 0x81:
    case 0x83:
      return variant == 7 ? Instruction::kNone : instruction.direct;
    case 0x87:
      return instruction.reg == kStackPointerNumber ? instruction.reg : instruction.direct;
    case 0x89:
    case 0xc1:
    case 0xc7:
    case 0xd1:
    case 0xd3:
      return instruction.direct;
    default:
      return Instruction::kNone;
  }
}

// Follows what instructions do to the stack pointer, and where they restore registers from.
class StackEffects {
 public:
  void apply(const Instruction& instruction) {
    const int opcode = instruction.opcode;
    const bool pushes_value =
        opcode == 0x68 || opcode == 0x6a || (opcode == 0xff && (instruction.reg & 7) == 6);
    if ((opcode >= 0x50 && opcode <= 0x57) || pushes_value) {
      push();
    } else if (opcode >= 0x58 && opcode <= 0x5f) {
      pop(instruction.opcode_register);
    } else if (opcode == 0xc9) {  // leave
      stack_ = frame_;
      pop(kFramePointerNumber);
    } else if (opcode == 0x89 && instruction.direct == Instruction::kNone) {
      if (const auto slot = memory_operand(instruction)) written_.push_back(*slot);
    } else if (opcode == 0x8b && instruction.wide && instruction.direct == Instruction::kNone) {
      load(instruction.reg, memory_operand(instruction));
    } else {
      assign(destination_of(instruction), result_of(instruction));
    }
  }

  const MaybePlace& stack() const { return stack_; }

  UnwindRule rule_at_return() const {
    if (!stack_ || is_written(*stack_)) return {};
    UnwindRule rule{.kind = UnwindRule::Kind::inferred,
                    .base = stack_->base,
                    .offset = static_cast<std::int32_t>(stack_->offset + 8),
                    .saved = {{.name = Register::ip, .offset = -8}}};
    for (const auto& [name, number] : kPreserved) {
      if (const MaybePlace& slot = restored_from_[static_cast<std::size_t>(number)]) {
        rule.saved.push_back(
            {name, SavedRegister::Where::at_register, slot->base, static_cast<std::int32_t>(slot->offset)});
      }
    }
    return rule;
  }

 private:
  MaybePlace value_of(int number) const {
    if (number == kStackPointerNumber) return stack_;
    return number == kFramePointerNumber ? frame_ : std::nullopt;
  }
  MaybePlace memory_operand(const Instruction& instruction) const {
    return moved(value_of(instruction.memory_base), instruction.displacement);
  }

  MaybePlace result_of(const Instruction& instruction) const {
    if (!instruction.wide) return std::nullopt;
    switch (instruction.opcode) {
      case 0x89:
        return value_of(instruction.reg);
      case 0x8b:
        return value_of(instruction.direct);
      case 0x8d:
        return memory_operand(instruction);
      case 0x81:
      case 0x83:
        if ((instruction.reg & 7) == 0) return moved(value_of(instruction.direct), instruction.immediate);
        if ((instruction.reg & 7) == 5) return moved(value_of(instruction.direct), -instruction.immediate);
        return std::nullopt;
      default:
        return std::nullopt;
    }
  }

  void assign(int number, const MaybePlace& value) {
    if (number == kStackPointerNumber) stack_ = value;
    if (number == kFramePointerNumber) frame_ = value;
  }

  bool is_written(const Place& slot) const { return std::ranges::find(written_, slot) != written_.end(); }

  // A slot that is yet to be written will get what the register holds now.
  void load(int number, MaybePlace slot) {
    if (slot && is_written(*slot)) slot.reset();
    restored_from_[static_cast<std::size_t>(number)] = slot;
    assign(number, std::nullopt);
  }

  void push() {
    stack_ = moved(stack_, -8);
    if (stack_) written_.push_back(*stack_);
  }
  void pop(int number) {
    load(number, stack_);
    stack_ = moved(stack_, 8);
  }

  MaybePlace stack_ = Place{Register::sp, 0};
  MaybePlace frame_ = Place{Register::bp, 0};
  std::array<MaybePlace, 16> restored_from_;
  std::vector<Place> written_;
};

bool is_indirect_jump(const Instruction& instruction) {
  return instruction.opcode == 0xff && (instruction.reg & 7) == 4;
}
bool is_return(const Instruction& instruction) {
  return instruction.opcode == 0xc3 || instruction.opcode == 0xc2;
}
bool is_push(const Instruction& instruction) {
  return instruction.opcode >= 0x50 && instruction.opcode <= 0x57;
}

bool is_call(const Instruction& instruction) {
  return instruction.opcode == 0xe8 || (instruction.opcode == 0xff && (instruction.reg & 7) == 2);
}

// Searches the branches of a function for a return.
class ReturnSearch {
 public:
  ReturnSearch(const ElfFile& elf, std::uint64_t address, bool is_return_address) : elf_(elf) {
    Path& first = pending_.emplace_back(Path{.address = address});
    if (is_return_address) first.calls_at.push_back(first.effects.stack());
    constexpr std::uint64_t kSumBytes = 3;
    if (const auto before = decode_at(address - kSumBytes)) first.note_sum(*before);
  }

  UnwindRule find() {
    while (!pending_.empty()) {
      Path path = std::move(pending_.back());
      pending_.pop_back();
      if (!follow_to_return(path)) continue;
      UnwindRule rule = path.effects.rule_at_return();
      if (rule.kind == UnwindRule::Kind::unknown) continue;
      // After a call that never returns comes the next function, whose return seems to be ours. Then that
      // call seems to be made without a frame, which is rare otherwise.
      if (std::ranges::find(path.calls_at, path.effects.stack()) == path.calls_at.end()) return rule;
      doubtful_ = std::move(rule);
    }
    return {};
  }

  // A rule that find() passed over, or unknown.
  const UnwindRule& doubtful() const { return doubtful_; }

 private:
  struct Path {
    std::uint64_t address = 0;
    StackEffects effects;
    std::vector<MaybePlace> calls_at;   // the stack pointer at each call
    int last_sum = Instruction::kNone;  // the register that the last addition of two registers wrote

    void note_sum(const Instruction& instruction) {
      if (instruction.opcode == 0x01 && instruction.wide) last_sum = instruction.direct;
    }
  };

  std::optional<Instruction> decode_at(std::uint64_t address) {
    if (address < window_start_ || address - window_start_ + kLongestInstruction > window_.size()) {
      window_start_ = address;
      window_ = elf_.read_loaded(address, 512);
    }
    return decode(std::string_view(window_).substr(address - window_start_));
  }

  // A switch adds an entry of its table to the table's address, or indexes a table at a fixed one. Any
  // other jump through a pointer is taken for a tail call.
  static bool is_switch(const Instruction& jump, const Path& path) {
    if (jump.direct != Instruction::kNone) return jump.direct == path.last_sum;
    return jump.memory_base == Instruction::kNone && !jump.is_rip_relative;
  }

  bool follow_to_return(Path& path) {
    while (std::ssize(seen_) < kMostInstructions && seen_.insert(path.address).second) {
      const auto instruction = decode_at(path.address);
      if (!instruction) return false;
      // What follows the jump of a switch is one of its cases.
      if (is_return(*instruction) || (is_indirect_jump(*instruction) && !is_switch(*instruction, path)))
        return true;
      path.address += instruction->length;
      const std::uint64_t target = path.address + static_cast<std::uint64_t>(instruction->immediate);
      if (is_conditional_jump(*instruction)) pending_.emplace_back(path).address = target;
      if (is_direct_jump(*instruction)) path.address = target;
      if (is_call(*instruction)) path.calls_at.push_back(path.effects.stack());
      path.note_sum(*instruction);
      path.effects.apply(*instruction);
    }
    return false;
  }

  const ElfFile& elf_;
  std::vector<Path> pending_;
  absl::flat_hash_set<std::uint64_t> seen_;
  UnwindRule doubtful_;
  std::string window_;
  std::uint64_t window_start_ = 0;
};

// The rule at the end of `code`, if it can be the start of a function: it makes a frame that is aligned for
// calls, and leaves the stack pointer alone from its first call or jump on.
UnwindRule rule_after_prologue(std::string_view code) {
  StackEffects effects;
  std::vector<SavedRegister> pushed;
  for (bool is_first = true, in_body = false; !code.empty(); is_first = false) {
    const auto instruction = decode(code);
    if (!instruction || is_return(*instruction)) return {};
    code.remove_prefix(instruction->length);
    const std::int64_t before = effects.stack()->offset;
    effects.apply(*instruction);
    if (!effects.stack() || effects.stack()->base != Register::sp) return {};
    const std::int64_t now = effects.stack()->offset;
    if (now > before || (in_body && now != before) || (is_first && now == before)) return {};
    in_body = in_body || is_call(*instruction) || is_direct_jump(*instruction);
    for (const auto& [name, number] : kPreserved) {
      if (is_push(*instruction) && instruction->opcode_register == number)
        pushed.push_back({.name = name, .offset = static_cast<std::int32_t>(now - 8)});
    }
  }
  UnwindRule rule = fixed_frame_rule(static_cast<std::int32_t>(-effects.stack()->offset), false);
  rule.kind = UnwindRule::Kind::inferred;
  rule.saved.insert(rule.saved.end(), pushed.begin(), pushed.end());
  return is_aligned_for_call(static_cast<std::uint64_t>(rule.offset)) ? rule : UnwindRule();
}

// Tries each start from the farthest on, since a later one would miss part of the prologue.
UnwindRule rule_from_prologue(const ElfFile& elf, std::uint64_t address) {
  const auto segment = std::ranges::find_if(elf.segments(), [&](const Elf64_Phdr& candidate) {
    return is_code_segment(candidate) && address - candidate.p_vaddr <= candidate.p_filesz;
  });
  if (segment == elf.segments().end()) return {};
  const std::uint64_t distance = std::min(kFarthestPrologue, address - segment->p_vaddr);
  const std::string before = elf.read_loaded(address - distance, distance);
  for (std::string_view code = before; !code.empty(); code.remove_prefix(1)) {
    if (UnwindRule rule = rule_after_prologue(code); rule.kind != UnwindRule::Kind::unknown) return rule;
  }
  return {};
}

}  // namespace

UnwindRule infer_rule(const ElfFile& elf, std::uint64_t address, bool is_return_address) {
  ReturnSearch search(elf, address, is_return_address);
  UnwindRule rule = search.find();
  if (rule.kind == UnwindRule::Kind::unknown) rule = rule_from_prologue(elf, address);
  return rule.kind == UnwindRule::Kind::unknown ? search.doubtful() : rule;
}

UnwindRule fixed_frame_rule(std::int32_t depth, bool saves_frame_pointer) {
  UnwindRule rule{.kind = UnwindRule::Kind::table,
                  .offset = static_cast<std::int32_t>(std::int64_t{depth} + 8),
                  .saved = {{.name = Register::ip, .offset = -8}}};
  if (saves_frame_pointer) rule.saved.push_back({.name = Register::bp, .offset = -16});
  return rule;
}

}  // namespace flamewright::x86_64
