#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "analyzer/resolve/unwind/registers.hpp"

namespace flamewright {

// Where the caller's value of one register is.
struct SavedRegister {
  enum class Where : std::uint8_t {
    at_cfa,       // in memory, `offset` from the CFA
    at_register,  // in memory, `offset` from `base`
    in_register,  // `base` itself
    is_cfa,       // the CFA plus `offset`
    lost,
  };

  Register name = Register::ip;
  Where where = Where::at_cfa;
  Register base = Register::sp;
  std::int32_t offset = 0;

  bool operator==(const SavedRegister&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const SavedRegister& s) {
    return Hash::combine(std::move(hash), s.name, s.where, s.base, s.offset);
  }
};

// The functions of Go's runtime that change the stack pointer in ways that its table does not tell.
enum class GoSwitch : std::uint8_t {
  none,
  systemstack,  // goes to the system stack, and comes back
  asmcgocall,   // likewise, to call C
  cgocallback,  // goes from C back to the goroutine's stack
  morestack,    // goes to the system stack to grow or preempt the goroutine
  mcall,        // goes to the system stack and leaves the goroutine behind
  schedule,     // switches nothing itself, but changes the thread's goroutine
  other,        // keeps a frame pointer, as the callers of the vdso do
};

// How to get from one instruction to the frame of its caller.
struct UnwindRule {
  enum class Kind : std::uint8_t {
    unknown,        // only a frame pointer can help
    table,          // by the fields below
    inferred,       // likewise, but read from the code, so the result needs checking
    outermost,      // there is no caller
    plt_entry,      // in a PLT
    after_clone,    // `inferred` in the thread that called clone, `outermost` in the new one
    go_switch,      // by the fields below, once its switch of stack is undone
    planted,        // a return address that no call left: a fiber's first function returns here
    for_libunwind,  // the table entry is more than these fields can say
  };

  Kind kind = Kind::unknown;
  bool is_signal_frame = false;     // returned to without having called, and its caller was interrupted
  bool interrupts_caller = false;   // only the latter
  bool cfa_is_lower_bound = false;  // the frame may go on above it
  GoSwitch go_switch = GoSwitch::none;
  // The CFA is `base` + `offset`; or, when indirect, the word there plus `addend`.
  Register base = Register::sp;
  bool indirect = false;
  std::int32_t offset = 0;
  std::int32_t addend = 0;
  std::vector<SavedRegister> saved;  // those that are not listed keep their values

  bool operator==(const UnwindRule&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const UnwindRule& r) {
    return Hash::combine(std::move(hash), r.kind, r.base, r.offset, r.saved);
  }
};

}  // namespace flamewright
