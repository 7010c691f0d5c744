#include "analyzer/runtimes/hotspot/look_ahead.hpp"

#include <absl/container/flat_hash_set.h>

#include <array>

namespace flamewright::hotspot {
namespace {

using x86_64::Instruction;

constexpr int kRax = 0, kRsp = 4, kRbp = 5;
constexpr int kPushFlags = 0x9c, kPopFlags = 0x9d, kHalt = 0xf4;
constexpr std::size_t kMostStores = 96;
constexpr std::size_t kMostBranchesKept = 32;

Register register_numbered(int number) {
  using enum Register;
  constexpr std::array kFirstEight{ax, cx, dx, bx, sp, bp, si, di};
  return number < 8 ? kFirstEight.at(static_cast<std::size_t>(number)) : static_cast<Register>(number);
}

ThreadState::Word plus(ThreadState::Word value, std::int64_t addend) {
  return value ? ThreadState::Word(*value + static_cast<std::uint64_t>(addend)) : std::nullopt;
}

// The general register that a common instruction writes, or kNone.
int destination_of(const Instruction& instruction) {
  const int opcode = instruction.opcode, operation = instruction.reg & 7;
  if (opcode < 0x38)
    return (opcode & 4) != 0 ? kRax : (opcode & 2) != 0 ? instruction.reg : instruction.direct;
  if ((opcode & ~7) == 0xb8) return instruction.opcode_register;
  // Stubs move to rsp on a condition only what it holds already.
  if ((opcode & ~0xf) == Instruction::kEscaped + 0x40)
    return instruction.reg == kRsp ? Instruction::kNone : instruction.reg;
  switch (opcode) {
    case 0x63:
    case 0x69:
    case 0x6b:
    case Instruction::kEscaped + 0xaf:
    case Instruction::kEscaped + 0xb6:
    case Instruction::kEscaped + 0xb7:
    case Instruction::kEscaped + 0xbe:
    case Instruction::kEscaped + 0xbf:
      return instruction.reg;
    case 0xc1:
    case 0xc7:
    case 0xd1:
    case 0xd3:
      return instruction.direct;
    case 0xf7:
      return operation == 2 || operation == 3 ? instruction.direct : Instruction::kNone;
    case 0xff:
      return operation <= 1 ? instruction.direct : Instruction::kNone;
    default:
      return Instruction::kNone;
  }
}

// Stubs save the flags, which compilers do not, so the decoder leaves that out.
std::optional<Instruction> decode_generated(std::string_view code) {
  const int first = code.empty() ? 0 : static_cast<std::uint8_t>(code.front());
  if (first == kPushFlags || first == kPopFlags) return Instruction{.length = 1, .opcode = first};
  return x86_64::decode(code);
}

}  // namespace

ThreadState::Word ThreadState::numbered(int number) const {
  return number == Instruction::kNone ? std::nullopt : (*this)[register_numbered(number)];
}

void ThreadState::assign(int number, Word value) {
  if (number == Instruction::kNone) return;
  if (value) return registers_.set(register_numbered(number), *value);
  registers_.forget(register_numbered(number));
}

ThreadState::Word ThreadState::load(Word address) const {
  if (!address) return std::nullopt;
  for (const auto& [place, value] : stores_) {
    if (place == *address) return value;
  }
  return memory_->word_at(*address);
}

void ThreadState::store(Word address, Word value) {
  if (!address) return;
  for (auto& [place, held] : stores_) {
    if (place != *address) continue;
    held = value;
    return;
  }
  if (stores_.size() < kMostStores) stores_.emplace_back(*address, value);
}

void ThreadState::push(Word value) {
  popped_.reset();
  assign(kRsp, plus(numbered(kRsp), -8));
  store(numbered(kRsp), value);
}

ThreadState::Word ThreadState::pop() {
  popped_ = load(numbered(kRsp));
  assign(kRsp, plus(numbered(kRsp), 8));
  return popped_;
}

void ThreadState::execute(const Instruction& instruction) {
  const int opcode = instruction.opcode, operation = instruction.reg & 7;
  const auto if_wide = [&](Word value) { return instruction.wide ? value : std::nullopt; };
  const auto address = [&] { return plus(numbered(instruction.memory_base), instruction.displacement); };
  const bool is_direct = instruction.direct != Instruction::kNone;
  if ((opcode & ~7) == 0x50) return push(numbered(instruction.opcode_register));
  if ((opcode & ~7) == 0x58) return assign(instruction.opcode_register, pop());
  if (opcode == 0x68 || opcode == 0x6a || opcode == kPushFlags || (opcode == 0xff && operation == 6))
    return push(std::nullopt);
  switch (opcode) {
    case kPopFlags:
      return assign(Instruction::kNone, pop());
    case 0xc9:  // leave
      assign(kRsp, numbered(kRbp));
      return assign(kRbp, pop());
    case 0x89:
      if (is_direct) return assign(instruction.direct, if_wide(numbered(instruction.reg)));
      // Other registers may hold anything on a path that the thread would not take.
      if (instruction.memory_base == kRsp) store(address(), if_wide(numbered(instruction.reg)));
      return;
    case 0x8b:
      return assign(instruction.reg, if_wide(is_direct ? numbered(instruction.direct) : load(address())));
    case 0x8d:
      return assign(instruction.reg, if_wide(address()));
    case 0x81:
    case 0x83: {
      constexpr int kAdd = 0, kAnd = 4, kSubtract = 5, kCompare = 7;
      if (operation == kCompare) return;
      const Word old = if_wide(numbered(instruction.direct));
      Word result;
      if (operation == kAdd) result = plus(old, instruction.immediate);
      if (operation == kSubtract) result = plus(old, -instruction.immediate);
      if (operation == kAnd && old) result = *old & static_cast<std::uint64_t>(instruction.immediate);
      return assign(instruction.direct, result);
    }
    default:
      return assign(destination_of(instruction), std::nullopt);
  }
}

std::optional<Lookahead> look_ahead(Target& target, Blob& blob, const ThreadState& start, int most,
                                    Goal is_goal) {
  using enum Lookahead::End;
  Lookahead path{.pc = start[Register::ip].value_or(0), .state = start};
  std::vector<Lookahead> branches;  // not taken, in case this path loops or can't be decoded
  absl::flat_hash_set<std::uint64_t> targets;
  const auto ended = [&](Lookahead::End end) {
    path.end = end;
    return std::move(path);
  };
  for (int count = 0; count < most; ++count) {
    const auto instruction = decode_generated(blob.code_at(target, path.pc));
    bool goes_on = instruction && instruction->opcode != kHalt;
    if (goes_on) {
      if (is_goal(path.pc, *instruction, path.state)) return ended(goal);
      if (instruction->opcode == 0xc3) return ended(returns);
      if (instruction->opcode == 0xff && (instruction->reg & 7) == 4) {
        path.target = path.state.numbered(instruction->direct);
        return ended(jumps_indirectly);
      }
      const std::uint64_t next = path.pc + instruction->length;
      const std::uint64_t to = next + static_cast<std::uint64_t>(instruction->immediate);
      if (x86_64::is_direct_jump(*instruction)) {
        if (!blob.code.holds(to)) return ended(jumps_out);
        goes_on = targets.insert(to).second;
        path.pc = to;
      } else {
        if (x86_64::is_conditional_jump(*instruction) && to > next && blob.code.holds(to)) {
          if (branches.size() == kMostBranchesKept) branches.erase(branches.begin());
          branches.push_back({.pc = to, .state = path.state});
        }
        path.state.execute(*instruction);
        path.pc = next;
      }
    }
    while (!goes_on) {
      if (branches.empty()) return std::nullopt;
      path = std::move(branches.back());
      branches.pop_back();
      goes_on = targets.insert(path.pc).second;
    }
  }
  return std::nullopt;
}

}  // namespace flamewright::hotspot
