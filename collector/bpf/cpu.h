// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Where stacks begin and end, on the CPU that the recorder is built for.
#pragma once

#ifdef __aarch64__
#include "arm64.h"
#else
#include "x86_64.h"
#endif

// What a program on a perf event is given.
struct event_context {
  __u64 registers[FW_CONTEXT_WORDS];
  __u64 sample_period;
};

// Interrupt handlers, and the softirqs that follow them, run on a stack of the CPU's and not on the task's.
// The task's own ends with its saved registers.
static __always_inline int is_on_interrupt_stack(struct task_struct* task, __u64 sp) {
  const void* saved = (void*)bpf_task_pt_regs(task);
  __u64 top;
  bpf_probe_read_kernel(&top, sizeof top, &saved);
  return sp < (__u64)BPF_CORE_READ(task, stack) || sp > top;
}
