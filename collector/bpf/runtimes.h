// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Runs the walker that the recorder has chosen for a process, and adds what it reads to the sample.
#pragma once

#include "runtime_walk.h"

#ifdef FLAMEWRIGHT_RUNTIMES
#include "analyzer/runtimes/walkers.h"
#include "cpython_walker.h"
#ifdef __x86_64__
#include "v8_walker.h"
#endif
#endif

const volatile __u8 walk_runtimes = 0;

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1);
  __type(key, struct fw_program);
  __type(value, struct fw_walker_settings);
} runtimes SEC(".maps");

static __always_inline int step_walker(struct task_struct* other, struct fw_scratch* scratch) {
  switch (scratch->sample.runtime_walker) {
#ifdef FLAMEWRIGHT_RUNTIMES
    case FW_CPYTHON_WALKER:
      return cpython_step(other, scratch);
#ifdef __x86_64__
    case FW_V8_WALKER:
      return v8_step(other, scratch);
#endif
#endif
    default:
      return 1;
  }
}

__noinline int step_own_walker(void) {
  struct fw_scratch* scratch = scratch_for(NULL);
  return scratch ? step_walker(NULL, scratch) : 1;
}

// Two short loops are verified sooner than one long one, and Linux 5.15 has no bpf_loop.
__noinline int step_own_walker_64_times(void) {
  for (int step = 0; step < 64; ++step) {
    if (step_own_walker()) return 1;
  }
  return 0;
}

__noinline int run_own_walker(void) {
  for (int round = 0; round < MOST_WALKER_STEPS / 64 && !step_own_walker_64_times(); ++round) continue;
  return 0;
}

static long step_others_walker(__u32 step, struct task_struct** other) {
  struct fw_scratch* scratch = bpf_map_lookup_elem(&scratches, &(__u32){sweep_slot});
  return scratch && *other ? step_walker(*other, scratch) : 1;
}

static __always_inline void add_runtime_data(struct task_struct* task, struct task_struct* other,
                                             struct fw_scratch* scratch) {
  if (!walk_runtimes || !(scratch->sample.header.flags & FW_HAS_REGISTERS)) return;
  const struct fw_program program = {task->mm->start_code, task->mm->start_stack};
  const struct fw_walker_settings* settings = bpf_map_lookup_elem(&runtimes, &program);
  if (!settings) return;
  scratch->sample.runtime_walker = settings->walker;
  __builtin_memcpy(scratch->walk.settings, settings->words, sizeof settings->words);
  __builtin_memset(scratch->walk.state, 0, sizeof scratch->walk.state);
  scratch->walk.thread_pointer = thread_pointer(task);
  if (other) {
    bpf_loop(MOST_WALKER_STEPS, step_others_walker, &other, 0);
  } else {
    run_own_walker();
  }
}
