// SPDX-License-Identifier: MIT OR GPL-2.0-only
#pragma once

#include "kernel_types.h"
#include "libbpf_helpers.h"

// Reads the memory of `other`, which takes a sleepable program, or of the running thread when it is null.
// On failure `to` is zeroed.
static __always_inline long read_user(struct task_struct* other, void* to, __u64 bytes, __u64 address) {
  if (other) return bpf_copy_from_user_task(to, bytes, (void*)address, other, 0);
  return bpf_probe_read_user(to, bytes, (void*)address);
}
