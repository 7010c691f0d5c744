// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Puts a thread's registers, call chains and the part of its stack that is in use into the ring buffer.
#pragma once

#include "x86_64.h"

// Set by the recorder before loading.
const volatile __u32 pid_namespace = 0;
const volatile __u32 ring_bytes = 0;
const volatile __u32 stack_limit = 0;  // 0 takes frame pointers only
const volatile __u32 sweep_slot = 0;   // the scratch after those of the CPUs

// Read by the recorder.
__u64 lost = 0;
__u64 invisible = 0;  // samples of threads outside the recorder's PID namespace

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// Not a per-CPU array, whose values can't be this large.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(key_size, sizeof(__u32));
} scratches SEC(".maps");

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

static __always_inline __u64 address_of(struct task_struct* task) {
  __u64 address;
  bpf_probe_read_kernel(&address, sizeof address, &task);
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

static __always_inline __u64 payload_limit(void) { return 2 * FW_CHAIN_BYTES + stack_limit; }

// Once the ring holds this much, running threads' samples are refused whatever their size, or shallow stacks
// would still fit where deep ones don't. What is left takes the largest, and the records that end blocks.
static __always_inline __u64 admission_limit(void) {
  const __u64 largest = sizeof(struct fw_sample) + payload_limit();
  return ring_bytes - ring_bytes / 32 - (largest < ring_bytes / 4 ? largest : ring_bytes / 4);
}

// How full the ring is, in sixteenths of that limit.
static __always_inline __u64 ring_fill(void) {
  return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) * 16 / admission_limit();
}

static __always_inline __u32 most_pages(void) { return stack_limit / FW_PAGE_BYTES + 2; }

static __always_inline struct fw_scratch* scratch_for(struct task_struct* other) {
  const __u32 slot = other ? sweep_slot : bpf_get_smp_processor_id();
  return bpf_map_lookup_elem(&scratches, &slot);
}

// The end of the stack that `sp` is on, or 0 for one that the program made itself.
static __always_inline __u64 stack_top(struct task_struct* task, __u64 sp) {
  enum { FARTHEST = 8 << 20 };
  const __u64 to_main = task->mm->start_stack + 8 - sp, to_thread = thread_pointer(task) - sp;
  const __u64 distance = to_main < to_thread ? to_main : to_thread;
  return distance < FARTHEST ? sp + distance : 0;
}

// Returns 1 when the copy is over.
static __always_inline int copy_page(struct task_struct* other, struct fw_scratch* scratch) {
  __u64 at = scratch->copy.at, to = scratch->copy.to, bytes = FW_PAGE_BYTES - at % FW_PAGE_BYTES;
  if (bytes > scratch->copy.end - at) bytes = scratch->copy.end - at;
  barrier_var(bytes);
  if (bytes > FW_PAGE_BYTES || to > payload_limit()) return 1;
  if (read_user(other, (void*)(scratch + 1) + to, bytes, at) && at + bytes > scratch->copy.holes_until)
    return 1;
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

// Copies from just under `sp` towards `top` into the payload at `offset`. Returns the bytes copied, with
// COPY_CUT added if the limit came first.
enum { COPY_CUT = 1 << 30 };
static __always_inline __u64 copy_stack(struct task_struct* other, struct fw_scratch* scratch, __u64 offset,
                                        __u64 sp, __u64 top) {
  enum { BLIND_BYTES = 64 << 10 };
  const __u64 start = sp - RED_ZONE_BYTES;
  __u64 room = payload_limit() - offset;
  if (!top && room > BLIND_BYTES) room = BLIND_BYTES;
  const __u64 end = top && top - start <= room ? top : start + room;
  // Pages that were never touched, as in a large array, can't be read. Inside known bounds they are zeros.
  scratch->copy =
      (struct fw_copy){.at = start, .end = end, .holes_until = end == top ? top : sp, .to = offset};
  if (other) {
    bpf_loop(most_pages(), copy_others_page, &other, 0);
  } else {
    copy_own_pages();
  }
  const __u64 at = scratch->copy.at;
  return ((at - start) & ~7ULL) + (at == end && end != top ? COPY_CUT : 0);
}

// Lengths are read back from the sample, so that the verifier forgets how they came about.
static __always_inline __u64 payload_bytes(const volatile struct fw_sample* sample) {
  return (__u64)sample->kernel_chain_bytes + sample->user_chain_bytes + sample->stack_bytes +
         sample->interrupted_bytes;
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
  enum { SURELY_NATIVE_BYTES = 32 << 10 };
  struct fw_sample* sample = &scratch->sample;
  // start_code is 0 in the middle of an exec, when the registers are still those of the old program.
  if (!task->mm || !task->mm->start_code || (task->flags & (PF_KTHREAD | PF_IO_WORKER))) return;
  bpf_probe_read_kernel(sample->registers, sizeof sample->registers, (void*)bpf_task_pt_regs(task));
  sample->header.flags |= FW_HAS_REGISTERS;

  const __u64 sp = sample->registers[REGISTER_SP];
  const int alternate = sp - task->sas_ss_sp < task->sas_ss_size;
  __u64 top = alternate ? task->sas_ss_sp + task->sas_ss_size : stack_top(task, sp);
  const int copies = stack_limit && !is_compat(sample->registers);
  const __u64 go_top = goroutine_stack_top(other, sample->registers);
  if (go_top && top - sp > SURELY_NATIVE_BYTES) top = go_top;
  // Go's runtime works on a stack of its own, from which only frame pointers lead back to the goroutine.
  if (!copies || go_top || top - sp > stack_limit) add_user_chain(context, other, sample);
  if (!copies) return;

  __u64 copied = copy_stack(other, scratch, payload_bytes(sample), sp, top);
  sample->stack_address = sp - RED_ZONE_BYTES;
  sample->stack_bytes = copied % COPY_CUT;
  sample->header.flags |= copied / COPY_CUT * FW_STACK_CUT;
  if (!alternate || other) return;

  const __u64 interrupted = interrupted_stack_pointer(top);
  if (!interrupted) return;
  copied = copy_stack(other, scratch, payload_bytes(sample), interrupted, stack_top(task, interrupted));
  sample->interrupted_address = interrupted - RED_ZONE_BYTES;
  sample->interrupted_bytes = copied % COPY_CUT;
  sample->header.flags |= copied / COPY_CUT * FW_INTERRUPTED_STACK_CUT;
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
  if (!sample->header.pid) bpf_probe_read_kernel(sample->comm, sizeof sample->comm, &task->comm);
  sample->user_chain_bytes = sample->stack_bytes = sample->interrupted_bytes = 0;

  long result = other ? bpf_get_task_stack(other, sample + 1, FW_CHAIN_BYTES, 0)
                      : bpf_get_stack(context, sample + 1, FW_CHAIN_BYTES, 0);
  if (result >= 0) {
    sample->kernel_chain_bytes = result;
    add_user_side(context, task, other, scratch);
    __u64 bytes = payload_bytes(sample);
    barrier_var(bytes);
    // A sweep leaves room for samples, which can't wait, and they for the small records that end a block.
    const __u64 headroom = other ? ring_bytes / 2 : ring_bytes / 32;
    result = bytes <= payload_limit() ? send(sample, sizeof *sample + bytes, headroom) : -1;
  }
  *(volatile __u64*)&scratch->busy = 0;
  return result;
}
