#include "analyzer/resolve/unwind/go_stacks.hpp"

#include <array>
#include <utility>

namespace flamewright {
namespace {

GoSwitch switch_made_by(std::string_view function) {
  if (function == "runtime.systemstack") return GoSwitch::systemstack;
  if (function == "runtime.asmcgocall") return GoSwitch::asmcgocall;
  if (function == "runtime.cgocallback") return GoSwitch::cgocallback;
  if (function == "runtime.morestack") return GoSwitch::morestack;
  return function == "runtime.mcall" ? GoSwitch::mcall : GoSwitch::other;
}

}  // namespace

UnwindRule rule_for_go(const Architecture& architecture, const GoFunction& function, bool is_caller) {
  using enum UnwindRule::Kind;
  const std::string_view name = function.name;
  if (name.starts_with("runtime.sigreturn")) return architecture.signal_frame_rule();
  // Stands in for the frames on the system stack, so it is met only when those are missing.
  if (name == "runtime.systemstack_switch") return {planted};
  if ((name.starts_with("_rt0_") && !name.ends_with("_lib")) || (name == "runtime.clone" && is_caller) ||
      (function.is_top_frame && name != "runtime.sigtramp")) {
    return {outermost};
  }
  // A signal handler makes it seem that the interrupted instruction called these.
  const bool interrupts_caller = name == "runtime.asyncPreempt" || name == "runtime.sigpanic";
  UnwindRule rule = architecture.go_frame_rule(*function.frame_size, interrupts_caller);
  rule.interrupts_caller = interrupts_caller;
  if (name == "runtime.schedule") {
    rule.go_switch = GoSwitch::schedule;
  } else if (name == "runtime.clone" && function.switches_stack) {
    rule.kind = after_clone;
  } else if (function.switches_stack) {
    rule.kind = go_switch;
    rule.go_switch = switch_made_by(name);
  }
  return rule;
}

// Without the bounds, as in perf.data, a function that has made a call is taken to have switched first.
bool GoStackSwitches::is_on_goroutine(std::uint64_t sp, bool is_caller) const {
  return stacks_.system_sp == 0 ? !is_caller : sp >= stacks_.goroutine_low && sp < stacks_.goroutine_high;
}

bool GoStackSwitches::is_root(GoSwitch kind, std::uint64_t sp, bool is_caller) {
  // The thread's goroutine is by now the next one, and not the one that entered the scheduler.
  if (kind == GoSwitch::schedule) stacks_.goroutine_sp = 0;
  const bool has_no_goroutine =
      kind == GoSwitch::mcall || (kind == GoSwitch::morestack && stacks_.goroutine_sp == 0);
  return has_no_goroutine && !is_on_goroutine(sp, is_caller);
}

// Called on the system stack, asmcgocall only aligns it, and saves the old pointer with a null goroutine
// after it; on arm64, before it. The room that it takes for them depends on the version of Go.
std::optional<std::uint64_t> GoStackSwitches::sp_before_aligning(std::uint64_t sp) const {
  constexpr std::array<std::pair<std::uint64_t, std::uint64_t>, 2> kRoomAndSlot{{{16, 0}, {64, 40}}};
  for (const auto& [room, slot] : kRoomAndSlot) {
    const auto saved = memory_.word_at(sp + slot + (is_arm_ ? 8 : 0));
    if (saved && *saved - room - sp < 16 && memory_.word_at(sp + slot + (is_arm_ ? 0 : 8)) == 0U)
      return saved;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> GoStackSwitches::sp_before_switch(const UnwindRule& rule, std::uint64_t sp,
                                                               bool is_caller) {
  const bool on_goroutine = is_on_goroutine(sp, is_caller);
  if (rule.go_switch == GoSwitch::cgocallback) {
    if (!on_goroutine || stacks_.system_sp == 0) return sp;
    // It has a frame of the same size on both stacks: here just under the call to C, and there holding the
    // system stack pointer of the callback before.
    stacks_.goroutine_sp = sp + static_cast<std::uint64_t>(rule.offset);
    return std::exchange(stacks_.system_sp,
                         memory_.word_at(stacks_.system_sp + (is_arm_ ? 16 : 0)).value_or(0));
  }
  if (on_goroutine) return sp;
  if (rule.go_switch == GoSwitch::asmcgocall) {
    if (const auto unaligned = sp_before_aligning(sp)) return unaligned;
  } else if (rule.go_switch != GoSwitch::systemstack) {
    return std::nullopt;
  }
  // Either may be sampled on entry, having been called from deeper in the system stack.
  const std::uint64_t most_room = rule.go_switch == GoSwitch::asmcgocall ? 80 : 0;
  if (!is_caller && stacks_.system_sp - sp > most_room) return sp;
  return stacks_.goroutine_sp == 0 ? std::nullopt : std::optional(stacks_.goroutine_sp);
}

std::optional<Registers> GoStackSwitches::before_switch(const UnwindRule& rule, Registers frame,
                                                        bool is_caller) {
  const auto sp = sp_before_switch(rule, frame[Register::sp], is_caller);
  if (!sp) return std::nullopt;
  frame.set(Register::sp, *sp);
  return frame;
}

std::optional<Registers> GoStackSwitches::growing_function() const {
  if (stacks_.goroutine_sp == 0) return std::nullopt;
  Registers function;
  function.set(Register::sp, stacks_.goroutine_sp);
  function.set(Register::ip, stacks_.goroutine_pc);
  if (stacks_.goroutine_lr != 0) function.set(Register::lr, stacks_.goroutine_lr);
  return function;
}

}  // namespace flamewright
