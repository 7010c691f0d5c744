// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Time off the CPU is measured in blocks. Some are sampled as they begin, and weigh more the fewer are taken.
// A sweep, which the recorder runs a few times a second, claims each block that is under way then, and those
// weigh just what they lasted. So short blocks cost little and no long one is left to chance.
#pragma once

#include "own_sample.h"

const volatile __u8 count_preemption = 0;
const volatile __u8 sample_wakers = 0;
const volatile __u32 thread_budget = 1;  // blocks sampled in a window

// Set by the recorder for each sweep.
__u64 claim_before = 0;
__u32 adopt = FW_ADOPT_NONE;
__u32 postponed = 0;  // counts the threads for which that sweep found no room

// In the low bits of the time at which a block began, so that both change at once.
enum { BLOCK_SENT = 1, BLOCK_CLAIMED = 2, BLOCK_PREEMPTED = 4, BLOCK_FLAGS = 7 };

struct watched_thread {
  __u64 block;  // 0 while it runs
  __u64 weight;
  __u64 woken_at;
  // Apart, or a busy machine's preemptions would make estimates of a thread's few real waits.
  struct event_rate waits;
  struct event_rate preemptions;
};

// By the address of the task, which stays the same through an exec.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 1);
  __type(key, __u64);
  __type(value, struct watched_thread);
} threads SEC(".maps");

// The processes whose sleeping threads the next sweep starts to watch. Preallocated, since before Linux 6.1 a
// sleepable program may use no other hash map.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u8);
} adoptees SEC(".maps");

static __always_inline struct watched_thread* watch(__u64 key) {
  bpf_map_update_elem(&threads, &key, &(struct watched_thread){}, BPF_NOEXIST);
  return bpf_map_lookup_elem(&threads, &key);
}

SEC("perf_event")
int on_switch_out(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const int preempted = task->__state == TASK_RUNNING;
  if ((task->flags & (PF_KTHREAD | PF_EXITING)) || (preempted && !count_preemption)) return 0;
  const __u64 key = address_of(task);
  struct watched_thread* thread = bpf_map_lookup_elem(&threads, &key) ?: watch(key);
  if (!thread) {
    count(&lost);
    return 0;
  }
  __u64 now = bpf_ktime_get_ns(), flags = preempted ? BLOCK_PREEMPTED : 0;
  __u64 weight =
      preempted ? thin(&thread->preemptions, now, thread_budget) : thin(&thread->waits, now, thread_budget);
  if (weight) weight *= thin_on_cpu(0, now);
  if (weight) {
    const struct fw_header header = {
        .kind = FW_RECORD_BLOCKED, .flags = preempted ? FW_PREEMPTED : 0, .time = now};
    flags |= send_own_sample(context, &header) ? BLOCK_SENT : 0;
    thread->weight = weight;
    now = bpf_ktime_get_ns();  // or the sampled blocks would seem longer than the others
  }
  thread->block = (now & ~(__u64)BLOCK_FLAGS) | flags;
  return 0;
}

static __always_inline void send_woken(struct task_struct* task, __u64 block, __u64 weight, __u64 woken_at) {
  struct fw_woken woken = {.header = {.kind = FW_RECORD_WOKEN, .time = bpf_ktime_get_ns(), .weight = weight},
                           .since = block & ~(__u64)BLOCK_FLAGS,
                           .ready_since = woken_at};
  woken.header.tid = visible_tid(address_of(task));
  if (send(&woken, sizeof woken, 0)) count(&lost);
}

// Runs in the waker, which need not be a target.
SEC("tp_btf/sched_waking")
int on_waking(__u64* arguments) {
  const __u64 sleeper = address_of((void*)arguments[0]);
  struct watched_thread* thread = bpf_map_lookup_elem(&threads, &sleeper);
  const __u64 block = thread ? thread->block : 0;
  if (!block || (block & BLOCK_PREEMPTED)) return 0;
  const __u64 now = bpf_ktime_get_ns();
  if (sample_wakers && (block & BLOCK_SENT) && ring_fill() < 16) {
    struct task_struct* task = bpf_get_current_task_btf();
    const __u64 waker = address_of(task);
    // An interrupt borrows whichever thread was running. Others' memory is not read for that.
    const int borrowed =
        is_on_interrupt_stack(task, address_of(arguments)) && !bpf_map_lookup_elem(&threads, &waker);
    const struct fw_header header = {.kind = FW_RECORD_WAKER,
                                     .flags = borrowed || !visible_pid(task) ? FW_KERNEL_ONLY : 0,
                                     .time = now,
                                     .subject = visible_tid(sleeper)};
    send_sample(arguments, task, NULL, &header);
  }
  thread->woken_at = now;
  return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_in(__u64* arguments) {
  struct task_struct *previous = (void*)arguments[1], *next = (void*)arguments[2];
  __u64 key = address_of(previous);
  if (previous->__state == TASK_DEAD) bpf_map_delete_elem(&threads, &key);
  key = address_of(next);
  struct watched_thread* thread = bpf_map_lookup_elem(&threads, &key);
  if (!thread) return 0;
  const __u64 block = __sync_lock_test_and_set(&thread->block, 0);
  if (!(block & BLOCK_SENT)) return 0;
  const __u64 weight = block & BLOCK_CLAIMED ? 1 : thread->weight;
  if (weight > 1) count(&thinned);
  send_woken(next, block, weight, thread->woken_at);
  return 0;
}

static __always_inline int is_asleep(struct task_struct* task) {
  const __u32 state = *(volatile __u32*)&task->__state;
  return state != TASK_RUNNING && state != TASK_NEW && !(task->flags & (PF_KTHREAD | PF_EXITING));
}

// Starts a block for a thread that went to sleep before the recording began.
static __always_inline struct watched_thread* adopt_sleeper(struct task_struct* task, __u64 key) {
  if (adopt == FW_ADOPT_NONE || !is_asleep(task)) return NULL;
  const __u32 pid = visible_pid(task);
  if (adopt == FW_ADOPT_LISTED && !bpf_map_lookup_elem(&adoptees, &pid)) return NULL;
  struct watched_thread* thread = watch(key);
  if (!thread) return NULL;
  const __u64 block = claim_before & ~(__u64)BLOCK_FLAGS;
  __sync_val_compare_and_swap(&thread->block, 0, block);
  if (!is_asleep(task)) __sync_val_compare_and_swap(&thread->block, block, 0);
  return thread;
}

SEC("iter.s/task")
int sweep(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  const __u64 key = address_of(task);
  struct watched_thread* thread = bpf_map_lookup_elem(&threads, &key) ?: adopt_sleeper(task, key);
  if (!thread) return 0;
  const __u64 block = *(volatile __u64*)&thread->block, since = block & ~(__u64)BLOCK_FLAGS;
  if (!block || (block & BLOCK_CLAIMED) || since > claim_before) return 0;
  if (!(block & BLOCK_SENT)) {
    const struct fw_header header = {
        .kind = FW_RECORD_BLOCKED, .flags = block & BLOCK_PREEMPTED ? FW_PREEMPTED : 0, .time = since};
    if (send_sample(context, task, task, &header)) {
      ++postponed;
      return 0;
    }
  }
  // If the thread ran meanwhile, the copy of its stack is worthless.
  const __u64 found = __sync_val_compare_and_swap(&thread->block, block, block | BLOCK_SENT | BLOCK_CLAIMED);
  if (found != block && !(block & BLOCK_SENT)) send_woken(task, block, 0, 0);
  return 0;
}
