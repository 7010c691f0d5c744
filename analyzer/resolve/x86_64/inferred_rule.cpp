#include "analyzer/resolve/x86_64/inferred_rule.hpp"

#include <algorithm>
#include <array>

#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright::x86_64 {
namespace {

constexpr int kMostInstructions = 2000;
constexpr std::size_t kLongestInstruction = 15;
constexpr int kStackPointerNumber = 4;
constexpr int kFramePointerNumber = 5;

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

  UnwindRule rule_at_return() const {
    if (!stack_ || is_written(*stack_)) return {};
    UnwindRule rule{.kind = UnwindRule::Kind::inferred,
                    .base = stack_->base,
                    .offset = static_cast<std::int32_t>(stack_->offset + 8),
                    .saved = {{.name = Register::ip, .offset = -8}}};
    using enum Register;
    constexpr std::array<std::pair<Register, std::size_t>, 6> kPreserved{
        {{bx, 3}, {bp, 5}, {r12, 12}, {r13, 13}, {r14, 14}, {r15, 15}}};
    for (const auto& [name, number] : kPreserved) {
      if (const MaybePlace& slot = restored_from_[number]) {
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

bool is_conditional_jump(int opcode) {
  return (opcode & ~0xf) == 0x70 || (opcode & ~0xf) == Instruction::kEscaped + 0x80;
}

// A jump through a pointer is taken for a tail call.
bool leaves_function(const Instruction& instruction) {
  return instruction.opcode == 0xc3 || instruction.opcode == 0xc2 ||
         (instruction.opcode == 0xff && (instruction.reg & 7) == 4);
}

}  // namespace

UnwindRule infer_rule(const ElfFile& elf, std::uint64_t address) {
  StackEffects effects;
  std::vector<std::uint64_t> branches_passed;
  std::string window;
  std::uint64_t window_start = 0;
  for (int count = 0; count < kMostInstructions; ++count) {
    if (address < window_start || address - window_start + kLongestInstruction > window.size()) {
      window_start = address;
      window = elf.read_loaded(address, 512);
    }
    const auto instruction = decode(std::string_view(window).substr(address - window_start));
    if (!instruction) break;
    if (leaves_function(*instruction)) return effects.rule_at_return();
    address += instruction->length;
    bool jumps = instruction->opcode == 0xe9 || instruction->opcode == 0xeb;
    if (is_conditional_jump(instruction->opcode)) {
      // Either way leads to a return. Coming here again means that the way out of a loop is the other one.
      jumps = std::erase(branches_passed, address) != 0;
      if (!jumps) branches_passed.push_back(address);
    }
    if (jumps) address += static_cast<std::uint64_t>(instruction->immediate);
    effects.apply(*instruction);
  }
  return {};
}

}  // namespace flamewright::x86_64
