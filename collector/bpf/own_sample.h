// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Sends records about the running thread, and counts those that can't be sent.
#pragma once

#include "thinning.h"

const volatile __u8 thinned_sources = 0;  // a bit for each whose events are not sampled at a rate

static __always_inline void count(__u64* counter) { __sync_fetch_and_add(counter, 1); }

static __always_inline int send_own_sample(void* context, const struct fw_header* header) {
  struct task_struct* task = bpf_get_current_task_btf();
  // The idle task has no pid in any namespace, nor has a thread at the very end of its exit.
  if (task->pid && !visible_pid(task) && !(task->flags & PF_EXITING)) {
    count(&invisible);
    return 0;
  }
  if (ring_fill() < 16 && send_sample(context, task, NULL, header) == 0) return 1;
  count(&lost);
  return 0;
}

// A record without a stack, which lacks only the ids.
static __always_inline void send_header(struct fw_header* header) {
  struct task_struct* task = bpf_get_current_task_btf();
  header->pid = visible_pid(task);
  header->tid = visible_tid(address_of(task));
  if (send(header, sizeof *header, 0)) count(&lost);
}

// How many events this one stands for, or 0 to pass it over.
static __always_inline __u64 weigh_event(__u32 source, __u64 now) {
  const int thins = thinned_sources >> source & 1;
  const __u64 weight = thins ? thin_on_cpu(source, now) : thin_when_behind();
  if (!weight && !thins) count(&skipped);
  if (weight > 1 && thins) count(&thinned);
  return weight;
}
