// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Finds the two stacks of a Go thread in the runtime's structures: a `g` for each stack, and an `m` for the
// thread. The offsets are those of runtime2.go, from Go 1.18 on.
#pragma once

#include "cpu.h"

enum {
  G_STACK_LOW = 0,
  G_STACK_HIGH = 8,
  G_M = 48,
  G_SAVED_SP = 56,
  G_SAVED_PC = 64,
  G_SAVED_LR = 88,
  M_SYSTEM_G = 0,
  M_SIGNAL_G = 72,  // this, the next and G_SAVED_LR are a word later where `gobuf` still has a `ret` field
  M_CURRENT_G = 184,
  GO_SIGNAL_STACK_BYTES = 32 << 10,
  GO_TLS_WORDS = 512,  // how far from the thread pointer the `g` is looked for
};

// A read that faults is slow, so what can't be a pointer is not tried. No thread id passes for one.
static __always_inline int may_be_pointer(__u64 word) {
  enum { LOWEST_PROGRAM = 4 << 20 };
  return word >= LOWEST_PROGRAM && !(word >> USER_ADDRESS_BITS) && word % 8 == 0;
}

// 0 when it can't be read.
static __always_inline __u64 go_field(struct task_struct* other, __u64 object, __u64 offset) {
  __u64 word = 0;
  if (may_be_pointer(object)) read_user(other, &word, sizeof word, object + offset);
  return word;
}

// Accepts `g` if its `m` is this thread's, as is proved by the stack that it has for signals.
static __always_inline int accept_g(struct task_struct* other, struct fw_go_search* search, __u64 g) {
  const __u64 m = go_field(other, g, G_M);
  if (!may_be_pointer(m)) return 0;
  const __u64 shift = may_be_pointer(go_field(other, m, M_SIGNAL_G)) ? 0 : 8;
  const __u64 signal_g = go_field(other, m, M_SIGNAL_G + shift);
  if (go_field(other, signal_g, G_STACK_LOW) != search->signal_stack || go_field(other, signal_g, G_M) != m)
    return 0;
  search->m = m;
  search->goroutine = go_field(other, m, M_CURRENT_G + shift);
  return 1;
}

// Tries one candidate, and takes the next from the thread's local storage. Returns 1 when the search is over.
static __always_inline int try_next_g(struct task_struct* other, struct fw_go_search* search) {
  if (accept_g(other, search, search->candidate) || !search->slot) return 1;
  search->slot += TLS_STEP;
  return read_user(other, &search->candidate, sizeof search->candidate, search->slot) != 0;
}

// Go code keeps its `g` in a register. C code and assembly need not, but it is also a thread-local variable,
// whose place depends on what else was linked in. Only threads with Go's size of signal stack are searched
// for it.
static __always_inline void start_go_search(struct task_struct* task, struct fw_scratch* scratch) {
  scratch->go =
      (struct fw_go_search){.candidate = scratch->sample.registers[REGISTER_GO_G],
                            .slot = task->sas_ss_size == GO_SIGNAL_STACK_BYTES ? thread_pointer(task) : 0,
                            .signal_stack = task->sas_ss_sp};
}

// Fills in the sample from the `m` that was found.
static __always_inline void read_go_stacks(struct task_struct* task, struct task_struct* other,
                                           struct fw_scratch* scratch) {
  const __u64 m = scratch->go.m, system_g = go_field(other, m, M_SYSTEM_G);
  const __u64 goroutine = go_field(other, scratch->go.goroutine, G_M) == m ? scratch->go.goroutine : 0;
  struct fw_go_stacks* stacks = &scratch->sample.go;
  stacks->system_sp = go_field(other, system_g, G_SAVED_SP);
  stacks->goroutine_low = go_field(other, goroutine, G_STACK_LOW);
  stacks->goroutine_high = go_field(other, goroutine, G_STACK_HIGH);
  stacks->goroutine_sp = go_field(other, goroutine, G_SAVED_SP);
  stacks->goroutine_pc = go_field(other, goroutine, G_SAVED_PC);
  if (HAS_LINK_REGISTER)
    stacks->goroutine_lr =
        go_field(other, goroutine, G_SAVED_LR) ?: go_field(other, goroutine, G_SAVED_LR + 8);
  // Only a C library puts the thread pointer at the end of the stack.
  if (is_go_without_libc(task, m)) scratch->go.system_top = go_field(other, system_g, G_STACK_HIGH);
}

static __always_inline int is_on_goroutine(const struct fw_go_stacks* stacks, __u64 sp) {
  return sp - stacks->goroutine_low < stacks->goroutine_high - stacks->goroutine_low;
}

// For a thread that is at `sp`: from where its other stack is in use, or 0 if that holds no callers.
static __always_inline __u64 other_go_stack(struct task_struct* other, const struct fw_scratch* scratch,
                                            __u64 sp) {
  enum { MOST_VDSO_FRAMES = 4 };
  const struct fw_go_stacks* stacks = &scratch->sample.go;
  // Only C calls Go from the system stack.
  if (is_on_goroutine(stacks, sp)) return scratch->go.system_top ? 0 : stacks->system_sp;
  // A call of the vdso saves no stack pointer, but frame pointers lead back.
  __u64 link = scratch->sample.registers[REGISTER_FP];
  for (int frame = 0; frame < MOST_VDSO_FRAMES && link - sp < FW_PAGE_BYTES && !is_on_goroutine(stacks, link);
       ++frame)
    link = go_field(other, link, 0);
  const __u64 saved = is_on_goroutine(stacks, stacks->goroutine_sp) ? stacks->goroutine_sp : 0;
  return is_on_goroutine(stacks, link) && (!saved || link < saved) ? link : saved;
}
