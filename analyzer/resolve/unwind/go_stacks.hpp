#pragma once

#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/elf/go_table.hpp"

// A thread of a Go program has a system stack, on which the runtime and C code run, and the stack of its
// current goroutine. A few assembly functions of the runtime move from one to the other.
namespace flamewright {

// `function` must have a frame size.
UnwindRule rule_for_go(const Architecture& architecture, const GoFunction& function, bool is_caller);

// Undoes the switches of stack in one sample. Its frames must be given innermost first.
class GoStackSwitches {
 public:
  GoStackSwitches(const GoStacks& stacks, const StackMemory& memory, const Architecture* architecture)
      : stacks_(stacks),
        memory_(memory),
        is_arm_(architecture != nullptr && architecture->machine == EM_AARCH64) {}

  // Whether a frame is the outermost, as what runs above it works for no goroutine.
  bool is_root(GoSwitch kind, std::uint64_t sp, bool is_caller);

  // The registers of a frame of kind `go_switch` as they were before it switched, so that `rule` applies
  // to them. Empty when they are not known.
  std::optional<Registers> before_switch(const UnwindRule& rule, Registers frame, bool is_caller);

  // For `GoSwitch::morestack`: the function that needs more stack. It has no frame yet.
  std::optional<Registers> growing_function() const;

 private:
  bool is_on_goroutine(std::uint64_t sp, bool is_caller) const;
  std::optional<std::uint64_t> sp_before_switch(const UnwindRule& rule, std::uint64_t sp, bool is_caller);
  std::optional<std::uint64_t> sp_before_aligning(std::uint64_t sp) const;

  GoStacks stacks_;  // its stack pointers are those of the next switch outwards
  const StackMemory& memory_;
  bool is_arm_;
};

}  // namespace flamewright
