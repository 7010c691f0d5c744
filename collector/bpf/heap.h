// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Heap actions: those that the preloaded library has chosen, or else those of probes on the allocator.
#pragma once

#include <linux/mman.h>

#include "analyzer/recorder/heap_protocol.h"
#include "own_sample.h"

const volatile __u64 heap_token = 0;
const volatile __u64 heap_interval = 1;

// The outermost call of the allocator that a thread is in.
struct heap_call {
  __u64 sp;  // 0 when there is none
  __u64 function;
  __u64 bytes;
  __u64 pointer;  // the old block, or where posix_memalign puts the new one
  __u64 other;    // mremap's old size; for mmap, the action to send plus 1, or 0
};

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1);
  __type(key, __u64);
  __type(value, struct heap_call);
} heap_calls SEC(".maps");

static __always_inline struct fw_header heap_header(__u64 action, __u64 address, __u64 bytes, __u64 weight) {
  return (struct fw_header){.kind = FW_RECORD_HEAP,
                            .action = action,
                            .time = bpf_ktime_get_ns(),
                            .weight = weight,
                            .subject = address,
                            .amount = bytes};
}

static __always_inline void send_heap_action(void* context, struct fw_header* header) {
  if (header->action <= FW_HEAP_REMAPPED) {
    send_own_sample(context, header);
  } else if (header->action == FW_HEAP_BATCH_END) {
    bpf_ringbuf_output(&ring, header, sizeof *header, BPF_RB_FORCE_WAKEUP);
  } else {
    send_header(header);
  }
}

// On flamewright_heap_action().
SEC("uprobe")
int on_heap_action(__u64* registers) {
  if (registers[REGISTER_ARGUMENT_0] != heap_token) return 0;
  struct fw_header header = heap_header(registers[REGISTER_ARGUMENT_1], registers[REGISTER_ARGUMENT_2],
                                        registers[REGISTER_ARGUMENT_3], registers[REGISTER_ARGUMENT_4]);
  send_heap_action(registers, &header);
  return 0;
}

// The cookie is an fw_heap_function.
SEC("uprobe")
int on_allocator_entry(__u64* registers) {
  const __u64 thread = bpf_get_current_pid_tgid(), sp = registers[REGISTER_SP];
  const struct heap_call* outer = bpf_map_lookup_elem(&heap_calls, &thread);
  if (outer && outer->sp - sp < (64 << 10)) return 0;

  const __u64 first = registers[REGISTER_ARGUMENT_0], second = registers[REGISTER_ARGUMENT_1],
              third = registers[REGISTER_ARGUMENT_2], fourth = registers[REGISTER_ARGUMENT_3],
              function = bpf_get_attach_cookie(registers);
  struct heap_call call = {.sp = sp, .function = function, .bytes = second, .pointer = first};
  if (function == FW_MALLOC) call.bytes = first;
  if (function == FW_CALLOC) call.bytes = first * second;
  if (function == FW_POSIX_MEMALIGN || function == FW_MREMAP) call.bytes = third;
  if (function == FW_MREMAP) call.other = second;
  if (function == FW_MMAP && (fourth & MAP_FIXED)) call.other = FW_HEAP_UNMAPPED + 1;
  if (function == FW_MMAP && (fourth & MAP_ANONYMOUS) && (__u32)third != PROT_NONE)
    call.other = FW_HEAP_MAPPED + 1;

  const __u64 action = function == FW_FREE      ? FW_HEAP_FREED
                       : function == FW_REALLOC ? FW_HEAP_RESIZING
                       : function == FW_MUNMAP  ? FW_HEAP_UNMAPPED
                       : function == FW_MREMAP  ? FW_HEAP_REMAPPING
                                                : 0;
  if (action && first) {
    struct fw_header header = heap_header(action, first, second, 0);
    send_header(&header);
  }
  if (function != FW_FREE && function != FW_MUNMAP) bpf_map_update_elem(&heap_calls, &thread, &call, BPF_ANY);
  return 0;
}

// A block smaller than the interval is sampled with the probability that makes its expected weight its size.
static __always_inline int weigh_block(struct fw_header* header) {
  if (heap_interval > 1 && header->amount < heap_interval) {
    if (bpf_get_prandom_u32() % heap_interval >= header->amount) return 0;
    header->weight = heap_interval;
  }
  const __u64 stands_for = thin_when_behind();
  if (!stands_for) count(&skipped);
  header->weight *= stands_for;
  return stands_for != 0;
}

SEC("uretprobe")
int on_allocator_return(__u64* registers) {
  const __u64 thread = bpf_get_current_pid_tgid();
  struct heap_call* call = bpf_map_lookup_elem(&heap_calls, &thread);
  if (!call || !call->sp || registers[REGISTER_SP] < call->sp + CALL_PUSHES_BYTES) return 0;
  call->sp = 0;
  struct fw_header header =
      heap_header(FW_HEAP_ALLOCATED, registers[REGISTER_RESULT], call->bytes, call->bytes);
  header.flags = FW_AFTER_CALL;
  const int map_failed = header.subject == (__u64)-1;
  if (call->function == FW_MMAP) {
    if (map_failed || !call->other) return 0;
    header.action = call->other - 1;
  } else if (call->function == FW_MREMAP) {
    header.action = FW_HEAP_REMAPPED;
    if (map_failed) header.subject = call->pointer;
    if (map_failed) header.amount = call->other;
  } else if (call->function == FW_REALLOC && !header.subject && call->bytes && call->pointer) {
    header.action = FW_HEAP_NOT_RESIZED;
    header.subject = call->pointer;
  } else {
    if (call->function == FW_POSIX_MEMALIGN) {
      if ((__u32)header.subject) return 0;
      read_user(NULL, &header.subject, sizeof header.subject, call->pointer);
    }
    if (!header.subject || !weigh_block(&header)) return 0;
  }
  send_heap_action(registers, &header);
  return 0;
}
