// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where stacks begin and end on x86-64.
#pragma once

#include "kernel_types.h"
#include "records.h"
#include "user_memory.h"

enum {
  COMPAT_CODE_SEGMENT = 0x23,
  RED_ZONE_BYTES = 128,
  CALL_PUSHES_BYTES = 8,
  USER_ADDRESS_BITS = 47,
  TLS_STEP = -8,  // from the thread pointer towards the thread's variables
  HAS_LINK_REGISTER = 0,
};

static __always_inline int is_compat(const __u64* registers) {
  return (registers[REGISTER_CS] & 0xffff) == COMPAT_CODE_SEGMENT;
}

// C libraries put a thread's control block just above its stack.
static __always_inline __u64 thread_pointer(struct task_struct* task) { return task->thread.fsbase; }

static __always_inline int is_pthread(__u64 pthread, __u64 pointer) { return pthread == pointer; }

// Without cgo, Go points the thread pointer into its `m`.
static __always_inline int is_go_without_libc(struct task_struct* task, __u64 m) {
  enum { M_BYTES = 1024 };
  return thread_pointer(task) - m < M_BYTES;
}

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
