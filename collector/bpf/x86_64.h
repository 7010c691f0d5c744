// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where stacks begin and end on x86-64.
#pragma once

#include "kernel_types.h"
#include "records.h"
#include "user_memory.h"

enum {
  REGISTER_R14 = 1,
  REGISTER_BP = 4,
  REGISTER_R8 = 9,
  REGISTER_AX = 10,
  REGISTER_CX = 11,
  REGISTER_DX = 12,
  REGISTER_SI = 13,
  REGISTER_DI = 14,
  REGISTER_CS = 17,
  REGISTER_SP = 19,
  COMPAT_CODE_SEGMENT = 0x23,
  RED_ZONE_BYTES = 128,
};

// What a program on a perf event is given.
struct event_context {
  __u64 registers[FW_REGISTER_WORDS];
  __u64 sample_period;
};

static __always_inline int is_compat(const __u64* registers) {
  return (registers[REGISTER_CS] & 0xffff) == COMPAT_CODE_SEGMENT;
}

// Interrupt handlers, and the softirqs that follow them, run on a stack of the CPU's and not on the task's.
// The task's own ends with its saved registers.
static __always_inline int is_on_interrupt_stack(struct task_struct* task, __u64 sp) {
  const void* saved = (void*)bpf_task_pt_regs(task);
  __u64 top;
  bpf_probe_read_kernel(&top, sizeof top, &saved);
  return sp < (__u64)BPF_CORE_READ(task, stack) || sp > top;
}

// C libraries put a thread's control block just above its stack.
static __always_inline __u64 thread_pointer(struct task_struct* task) { return task->thread.fsbase; }

// The stack pointer saved in the signal frame at the top of an alternate stack, or 0. The frame lies under
// the saved vector state, whose size depends on the CPU, and is known by its pointer to that state.
__noinline __u64 interrupted_stack_pointer(__u64 top) {
  enum { ALIGNMENT = 64, MOST_STATE_BYTES = 12 << 10, STATE_POINTER_BELOW = 224, SP_BELOW = 288 };
  __u64 state = top & ~(__u64)(ALIGNMENT - 1), word = 0;
  for (int step = 0; step < MOST_STATE_BYTES / ALIGNMENT; ++step) {
    state -= ALIGNMENT;
    read_user(NULL, &word, sizeof word, state - STATE_POINTER_BELOW);
    if (word == state) break;
  }
  if (word != state) return 0;
  read_user(NULL, &word, sizeof word, state - SP_BELOW);
  return word;
}
