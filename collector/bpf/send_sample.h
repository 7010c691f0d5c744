// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Puts a thread's registers, call chains and the part of its stack that is in use into the ring buffer.
#pragma once

#include "go_runtime.h"
#include "runtimes.h"

// Set by the recorder before loading.
const volatile __u32 pid_namespace = 0;
const volatile __u32 ring_bytes = 0;

// Read by the recorder.
__u64 lost = 0;
__u64 invisible = 0;  // samples of threads outside the recorder's PID namespace

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// The number of `pid` in the recorder's namespace, or 0.
static __always_inline __u32 visible_number(struct pid* pid) {
  enum { DEEPEST_NAMESPACE = 32 };
  __u32 levels = BPF_CORE_READ(pid, level);
  struct upid* entry = (void*)pid + bpf_core_field_offset(struct pid, numbers);
  for (__u32 level = 0; level <= DEEPEST_NAMESPACE && level <= levels; ++level) {
    barrier_var(levels);  // or the compiler counts it down, and Linux 6.1 can't see the loop end
    if (BPF_CORE_READ(entry, ns, ns.inum) == pid_namespace) return BPF_CORE_READ(entry, nr);
    entry = (void*)entry + bpf_core_type_size(struct upid);
  }
  return 0;
}

// Global functions are verified once, whatever the state of their callers, which keeps loading quick.
__noinline __u32 visible_tid(__u64 task) {
  return visible_number(BPF_CORE_READ((struct task_struct*)task, thread_pid));
}

// As a number, with which the verifier allows any arithmetic.
static __always_inline __u64 address_of(const void* pointer) {
  __u64 address;
  bpf_probe_read_kernel(&address, sizeof address, &pointer);
  return address;
}

static __always_inline __u32 visible_pid(struct task_struct* task) {
  return visible_tid(address_of(task->group_leader));
}

// Waking the recorder costs as much as a sample, so it polls, and is woken only as the ring starts to fill.
static __always_inline long send(void* record, __u64 bytes, __u64 headroom) {
  const __u64 waiting = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA), alarm = ring_bytes / 8;
  if (waiting + bytes + headroom > ring_bytes) return -1;
  const int filling = waiting < alarm && waiting + bytes + BPF_RINGBUF_HDR_SZ >= alarm;
  return bpf_ringbuf_output(&ring, record, bytes, filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

// Once the ring holds this much, running threads' samples are refused whatever their size, or shallow stacks
// would still fit where deep ones don't. What is left takes the largest, and the records that end blocks.
static __always_inline __u64 admission_limit(void) {
  const __u64 largest = sizeof(struct fw_sample) + sample_limit();
  return ring_bytes - ring_bytes / 32 - (largest < ring_bytes / 4 ? largest : ring_bytes / 4);
}

// How full the ring is, in sixteenths of that limit.
static __always_inline __u64 ring_fill(void) {
  return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) * 16 / admission_limit();
}

static __always_inline __u32 most_pages(void) { return stack_limit / FW_PAGE_BYTES + 2; }

// The end of the stack that `sp` is on, or 0 for one that the program made itself.
static __always_inline __u64 stack_top(struct task_struct* task, const struct fw_scratch* scratch, __u64 sp) {
  // The kernel maps nothing else that close under the main stack.
  enum { FARTHEST = 8 << 20, FARTHEST_MAIN = 64 << 20 };
  if (is_on_goroutine(&scratch->sample.go, sp)) return scratch->sample.go.goroutine_high;
  const __u64 main_top = task->mm->start_stack + 8,
              thread_top = scratch->go.system_top ?: thread_pointer(task);
  if (thread_top - sp < FARTHEST && thread_top - sp < main_top - sp) return thread_top;
  return main_top - sp < FARTHEST_MAIN ? main_top : 0;
}

// Returns 1 when the copy is over.
static __always_inline int copy_page(struct task_struct* other, struct fw_scratch* scratch) {
  __u64 at = scratch->copy.at, to = scratch->copy.to, bytes = FW_PAGE_BYTES - at % FW_PAGE_BYTES;
  if (bytes > scratch->copy.end - at) bytes = scratch->copy.end - at;
  barrier_var(bytes);
  if (bytes > FW_PAGE_BYTES || to > payload_limit()) return 1;
  if (read_user(other, (void*)(scratch + 1) + to, bytes, at) == 0) {
    scratch->copy.read_until = at + bytes;
  } else if (at + bytes > scratch->copy.holes_until) {
    return 1;
  }
  scratch->copy.at += bytes;
  scratch->copy.to += bytes;
  return scratch->copy.at == scratch->copy.end;
}

__noinline int copy_own_page(void) {
  struct fw_scratch* scratch = scratch_for(NULL);
  return scratch ? copy_page(NULL, scratch) : 1;
}

__noinline int copy_own_pages(void) {
  for (__u32 page = 0; page < most_pages() && !copy_own_page(); ++page) continue;
  return 0;
}

static long copy_others_page(__u32 page, struct task_struct** other) {
  struct fw_scratch* scratch = bpf_map_lookup_elem(&scratches, &(__u32){sweep_slot});
  return scratch && *other ? copy_page(*other, scratch) : 1;
}

// Adds the stack from just under `sp` towards `top` to the payload.
static __always_inline void copy_stack(struct task_struct* other, struct fw_scratch* scratch,
                                       enum fw_stack_role role, __u64 sp, __u64 top) {
  // How much is copied of a stack whose end is not known, such as a fiber's.
  const __u64 blind_bytes = stack_limit / 4 > (64 << 10) ? stack_limit / 4 : 64 << 10;
  const __u64 start = sp - RED_ZONE_BYTES, offset = payload_bytes(&scratch->sample);
  __u64 room = payload_limit() - offset;
  if (!top && room > blind_bytes) room = blind_bytes;
  const __u64 end = top && top - start <= room ? top : start + room;
  // Pages that were never touched, as in a large array, can't be read. They count as zeros.
  scratch->copy = (struct fw_copy){.at = start,
                                   .end = end,
                                   .holes_until = end == top ? top : start + blind_bytes,
                                   .read_until = start,
                                   .to = offset};
  if (other) {
    bpf_loop(most_pages(), copy_others_page, &other, 0);
  } else {
    copy_own_pages();
  }
  scratch->sample.stacks[role] = (struct fw_stack){
      .address = start, .bytes = (scratch->copy.read_until - start) & ~7ULL, .cut = end != top};
}

__noinline int try_own_g(void) {
  struct fw_scratch* scratch = scratch_for(NULL);
  return scratch ? try_next_g(NULL, &scratch->go) : 1;
}

__noinline int find_own_g(void) {
  for (int word = 0; word <= GO_TLS_WORDS && !try_own_g(); ++word) continue;
  return 0;
}

static long try_others_g(__u32 word, struct task_struct** other) {
  struct fw_scratch* scratch = bpf_map_lookup_elem(&scratches, &(__u32){sweep_slot});
  return scratch && *other ? try_next_g(*other, &scratch->go) : 1;
}

static __always_inline void add_go_stacks(struct task_struct* task, struct task_struct* other,
                                          struct fw_scratch* scratch) {
  start_go_search(task, scratch);
  if (!task->sas_ss_size) return;  // every Go thread has a signal stack
  if (other) {
    bpf_loop(GO_TLS_WORDS + 1, try_others_g, &other, 0);
  } else {
    find_own_g();
  }
  if (scratch->go.m) read_go_stacks(task, other, scratch);
}

static __always_inline void add_user_chain(void* context, struct task_struct* other,
                                           struct fw_sample* sample) {
  const __u64 offset = payload_bytes(sample);
  if (other || offset > FW_CHAIN_BYTES) return;
  const long bytes = bpf_get_stack(context, (void*)(sample + 1) + offset, FW_CHAIN_BYTES, BPF_F_USER_STACK);
  if (bytes > 0) sample->user_chain_bytes = bytes;
}

static __always_inline void add_user_side(void* context, struct task_struct* task, struct task_struct* other,
                                          struct fw_scratch* scratch) {
  struct fw_sample* sample = &scratch->sample;
  // start_code is 0 in the middle of an exec, when the registers are still those of the old program.
  if (!task->mm || !task->mm->start_code || (task->flags & (PF_KTHREAD | PF_IO_WORKER))) return;
  bpf_probe_read_kernel(sample->registers, sizeof sample->registers, (void*)bpf_task_pt_regs(task));
  sample->header.flags |= FW_HAS_REGISTERS;

  if (!stack_limit || is_compat(sample->registers)) {
    add_user_chain(context, other, sample);
    return;
  }
  add_go_stacks(task, other, scratch);
  __u64 sp = sample->registers[REGISTER_SP];
  const int alternate = sp - task->sas_ss_sp < task->sas_ss_size;
  const __u64 top = alternate ? task->sas_ss_sp + task->sas_ss_size : stack_top(task, scratch, sp);
  if (top - sp > stack_limit) add_user_chain(context, other, sample);
  copy_stack(other, scratch, FW_OWN_STACK, sp, top);
  if (alternate) {
    sp = other ? 0 : interrupted_stack_pointer(top);
    if (!sp) return;
    copy_stack(other, scratch, FW_INTERRUPTED_STACK, sp, stack_top(task, scratch, sp));
  }
  sp = sample->go.system_sp ? other_go_stack(other, scratch, sp) : 0;
  if (sp) copy_stack(other, scratch, FW_SWITCHED_STACK, sp, stack_top(task, scratch, sp));
}

// Samples `task`: the running thread, or `other` when that is the same and not null. `header` lacks only the
// ids. Returns 0 when the sample is in the ring.
static __always_inline long send_sample(void* context, struct task_struct* task, struct task_struct* other,
                                        const struct fw_header* header) {
  struct fw_scratch* scratch = scratch_for(other);
  // A program on a uprobe can be preempted by another.
  if (!scratch || __sync_lock_test_and_set(&scratch->busy, 1)) return -1;
  struct fw_sample* sample = &scratch->sample;
  sample->header = *header;
  sample->header.pid = visible_pid(task);
  sample->header.tid = visible_tid(address_of(task));
  const int kernel_only = header->flags & FW_KERNEL_ONLY;
  if (!sample->header.pid || kernel_only)
    bpf_probe_read_kernel(sample->comm, sizeof sample->comm, &task->comm);
  sample->user_chain_bytes = sample->runtime_walker = sample->runtime_bytes = 0;
  __builtin_memset(sample->stacks, 0, sizeof sample->stacks);
  sample->go = (struct fw_go_stacks){};

  long result = other ? bpf_get_task_stack(other, sample + 1, FW_CHAIN_BYTES, 0)
                      : bpf_get_stack(context, sample + 1, FW_CHAIN_BYTES, 0);
  if (result >= 0) {
    sample->kernel_chain_bytes = result;
    if (!kernel_only) {
      add_user_side(context, task, other, scratch);
      add_runtime_data(task, other, scratch);
    }
    __u64 bytes = payload_bytes(sample);
    barrier_var(bytes);
    // A sweep leaves room for samples, which can't wait, and they for the small records that end a block.
    const __u64 headroom = other ? ring_bytes / 2 : ring_bytes / 32;
    result = bytes <= sample_limit() ? send(sample, sizeof *sample + bytes, headroom) : -1;
  }
  *(volatile __u64*)&scratch->busy = 0;
  return result;
}
