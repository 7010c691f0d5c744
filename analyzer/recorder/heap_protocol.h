// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the library that is preloaded for --mode heap shares with the recorder and its BPF programs.
#pragma once

#include <linux/types.h>

// Holds the id of the System V shared memory that is the fw_heap_channel.
#define FW_HEAP_VARIABLE "FLAMEWRIGHT_HEAP"
// Tells a channel of this version from other memory that has got its id since.
#define FW_HEAP_MAGIC 0x3170616568776621ULL

enum fw_heap_action {
  FW_HEAP_ALLOCATED,
  FW_HEAP_MAPPED,
  FW_HEAP_REMAPPED,  // as FW_HEAP_MAPPED, if the thread's FW_HEAP_REMAPPING was of anonymous memory
  // The rest come without a stack.
  FW_HEAP_FREED,
  FW_HEAP_RESIZING,     // as FW_HEAP_FREED, unless the thread's next action is the following
  FW_HEAP_NOT_RESIZED,  // realloc has failed
  FW_HEAP_UNMAPPED,
  FW_HEAP_REMAPPING,
  FW_HEAP_PRELOADED,  // this program's calls of malloc reach the library
  FW_HEAP_BATCH_END,  // wakes the recorder
};

// Only the recorder writes it.
struct fw_heap_channel {
  __u64 magic;
  __u64 token;        // tells this recording's actions from another's. 0 when it has ended
  __u64 interval;     // the most bytes for each sample; 1 takes every allocation
  __u64 batch;        // a program waits rather than get two batches of this many actions ahead
  __u64 taken_until;  // CLOCK_MONOTONIC of the last action that the recorder has seen
};
