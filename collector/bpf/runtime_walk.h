// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the walkers of language runtimes share. A walker is a function that takes one step, and returns 1
// after the last. It finds its settings in the scratch, and keeps its state there, which starts as zeros.
#pragma once

#include "scratch.h"

enum { MOST_WALKER_STEPS = 64 * 64 };

// Adds to the sample's runtime data. `bytes` is a multiple of 8. Returns 0 when there was room.
static __always_inline int emit(struct fw_scratch* scratch, const void* data, const __u32 bytes) {
  __u64 offset = payload_bytes(&scratch->sample);
  barrier_var(offset);
  if (scratch->sample.runtime_bytes + bytes > FW_RUNTIME_BYTES || offset > sample_limit()) return 1;
  __builtin_memcpy(__builtin_assume_aligned((void*)(scratch + 1) + offset, 8), data, bytes);
  scratch->sample.runtime_bytes += bytes;
  return 0;
}

// The same for up to a page of the thread's memory, which is padded to a multiple of 8 bytes.
static __always_inline int emit_user(struct task_struct* other, struct fw_scratch* scratch, __u64 address,
                                     __u64 bytes) {
  __u64 offset = payload_bytes(&scratch->sample);
  barrier_var(offset);
  barrier_var(bytes);
  if (bytes > FW_PAGE_BYTES || offset > sample_limit()) return 1;
  if (read_user(other, (void*)(scratch + 1) + offset, bytes, address)) return 1;
  const __u32 total = scratch->sample.runtime_bytes + ((bytes + 7) & ~7);
  if (total > FW_RUNTIME_BYTES) return 1;
  scratch->sample.runtime_bytes = total;
  return 0;
}

// 0 when it can't be read.
static __always_inline __u64 user_word(struct task_struct* other, __u64 address) {
  __u64 word = 0;
  read_user(other, &word, sizeof word, address);
  return word;
}
