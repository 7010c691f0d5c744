#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "analyzer/resolve/unwind/stack_memory.hpp"
#include "analyzer/resolve/x86_64/instruction.hpp"
#include "analyzer/runtimes/hotspot/blob.hpp"

// Generated code has no unwind tables, and a thread may be sampled while it builds or takes down a frame. So
// its instructions are followed, on the sample's registers and stack, to a place where the frame is known.
namespace flamewright::hotspot {

// A thread's registers and stack, as far as moves, pushes and pops determine them.
class ThreadState {
 public:
  using Word = std::optional<std::uint64_t>;

  ThreadState(const Registers& registers, const StackMemory& memory)
      : registers_(registers), memory_(&memory) {}

  Word operator[](Register name) const { return registers_.has(name) ? Word(registers_[name]) : Word(); }
  Word load(Word address) const;
  // By the processor's number.
  Word numbered(int number) const;
  // What the last pop took, unless a push has followed.
  Word popped() const { return popped_; }
  // Calls and jumps are taken to change nothing.
  void execute(const x86_64::Instruction& instruction);

 private:
  void assign(int number, Word value);
  void store(Word address, Word value);
  void push(Word value);
  Word pop();

  Registers registers_;
  const StackMemory* memory_;
  Word popped_;
  absl::InlinedVector<std::pair<std::uint64_t, Word>, 8> stores_;
};

struct Lookahead {
  enum class End : std::uint8_t { goal, returns, jumps_out, jumps_indirectly };
  End end = End::goal;
  std::uint64_t pc = 0;  // of the instruction that ended it, which has not been executed
  ThreadState state;
  ThreadState::Word target;  // of a jump through a register
};

// Asked before each instruction.
using Goal = absl::FunctionRef<bool(std::uint64_t pc, const x86_64::Instruction&, const ThreadState&)>;

// Follows any one path from the instruction pointer. Empty when none ends within `most` instructions.
std::optional<Lookahead> look_ahead(Target& target, Blob& blob, const ThreadState& start, int most,
                                    Goal is_goal);

}  // namespace flamewright::hotspot
