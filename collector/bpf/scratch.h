// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The memory in which a sample is put together.
#pragma once

#include "cpu.h"

// Set by the recorder before loading.
const volatile __u32 stack_limit = 0;  // 0 takes frame pointers only
const volatile __u32 sweep_slot = 0;   // the scratch after those of the CPUs

// Not a per-CPU array, whose values can't be this large.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(key_size, sizeof(__u32));
} scratches SEC(".maps");

static __always_inline struct fw_scratch* scratch_for(struct task_struct* other) {
  const __u32 slot = other ? sweep_slot : bpf_get_smp_processor_id();
  return bpf_map_lookup_elem(&scratches, &slot);
}

// Of the chains and the stacks.
static __always_inline __u64 payload_limit(void) { return 2 * FW_CHAIN_BYTES + stack_limit; }

static __always_inline __u64 sample_limit(void) { return payload_limit() + FW_RUNTIME_BYTES; }

// Lengths are read back from the sample, so that the verifier forgets how they came about.
static __always_inline __u64 payload_bytes(const volatile struct fw_sample* sample) {
  return (__u64)sample->kernel_chain_bytes + sample->user_chain_bytes + sample->stacks[FW_OWN_STACK].bytes +
         sample->stacks[FW_INTERRUPTED_STACK].bytes + sample->stacks[FW_SWITCHED_STACK].bytes +
         sample->runtime_bytes;
}
