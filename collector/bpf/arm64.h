// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where stacks begin and end on arm64. x86_64.h has the same names.
#pragma once

#include "kernel_types.h"
#include "records.h"
#include "user_memory.h"

enum {
  PSTATE_32_BIT = 0x10,
  RED_ZONE_BYTES = 16,  // the ABI has none, but Go keeps a frame pointer there
  CALL_PUSHES_BYTES = 0,
  USER_ADDRESS_BITS = 48,
  TLS_STEP = 8,
  HAS_LINK_REGISTER = 1,
};

static __always_inline int is_compat(const __u64* registers) {
  return (registers[REGISTER_PSTATE] & PSTATE_32_BIT) != 0;
}

// A program sets its first thread's pointer without the kernel, which learns it at the next context switch.
// Until then, the address of glibc's copy of the tid stands in, since it is in the same control block.
static __always_inline __u64 thread_pointer(struct task_struct* task) {
  return task->thread.uw.tp_value ?: (__u64)BPF_CORE_READ(task, clear_child_tid);
}

// The thread pointer is at the end of the control block, whose size depends on the C library.
static __always_inline int is_pthread(__u64 pthread, __u64 pointer) {
  enum { LARGEST_CONTROL_BLOCK = 4096 };
  return pthread && pointer - pthread < LARGEST_CONTROL_BLOCK;
}

static __always_inline int is_go_without_libc(struct task_struct* task, __u64 m) {
  return !thread_pointer(task);
}

// The signal frame is larger once a thread has used SVE or SME. It is known by its record of the vector
// registers.
__noinline __u64 interrupted_stack_pointer(__u64 top) {
  enum { ALIGNMENT = 16, LEAST_BYTES = 4688, MOST_EXTRA_BYTES = 12 << 10, VECTORS_AT = 592, SP_AT = 560 };
  const __u64 vectors_header = 528ULL << 32 | 0x46508001;
  __u64 frame = (top & ~(__u64)(ALIGNMENT - 1)) - LEAST_BYTES, word = 0;
  for (int step = 0; step < MOST_EXTRA_BYTES / ALIGNMENT; ++step) {
    frame -= ALIGNMENT;
    read_user(NULL, &word, sizeof word, frame + VECTORS_AT);
    if (word == vectors_header) break;
  }
  if (word != vectors_header) return 0;
  read_user(NULL, &word, sizeof word, frame + SP_AT);
  return word;
}
