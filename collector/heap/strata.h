// Chooses the allocations to sample. The bytes that a thread allocates at one place are divided into
// consecutive windows, and one byte of each window is picked at random. An allocation weighs the lengths of
// the windows whose picks fall in it, so its expected weight is its size.
//
// A place's total is then right to within one window, however rare it is among the others. Places are told
// apart by a hash of the return address and the stack's depth; two that collide only share their windows.
#pragma once

#include <stdint.h>

#include "collector/heap/channel.h"

enum {
  STRATUM_BITS = 9,
  STRATA = 1 << STRATUM_BITS,
  SHORTEST_WINDOW = 16 << 10,
  // A window is doubled once the stratum's total is this many times the doubled length.
  WINDOWS_IN_TOTAL = 32,
};

// Small, since it is taken out of each thread's stack.
static __thread struct {
  uint32_t until_pick[STRATA];  // 1 when the next byte is picked; 0 before the first window
  uint32_t after_pick[STRATA];
  uint8_t doublings[STRATA];
  uint64_t random;
} windows;

// Of all threads, so that short ones don't each start with short windows.
static uint64_t stratum_totals[STRATA];

// A thread's variables lie just above its stack, so one depth gives one distance in every thread.
static inline unsigned stratum_of(const void* caller, const void* on_stack) {
  const uint64_t depth = (uintptr_t)&windows - (uintptr_t)on_stack;
  return ((uintptr_t)caller + (depth << 24)) * 0x9E3779B97F4A7C15 >> (64 - STRATUM_BITS);
}

// Counts an allocation, unless it has to be weighed.
static inline bool skips(unsigned stratum, size_t bytes) {
  if (__builtin_expect(bytes >= windows.until_pick[stratum], 0)) return false;
  windows.until_pick[stratum] -= bytes;
  return true;
}

static uint64_t random_below(uint64_t limit) {
  if (!windows.random) windows.random = monotonic_now() ^ (uintptr_t)&windows << 16;
  uint64_t mixed = windows.random += 0x9E3779B97F4A7C15;
  for (int round = 0; round < 2; ++round) mixed = (mixed ^ mixed >> 31) * 0xD6E8FEB86659FD93;
  return (mixed >> 32) * limit >> 32;
}

static uint64_t window_length(unsigned doublings, uint64_t interval) {
  const uint64_t length = (uint64_t)SHORTEST_WINDOW << doublings;
  return length < interval ? length : interval;
}

// Returns the place of its pick, from 1.
static uint64_t open_window(unsigned stratum, uint64_t interval) {
  const uint64_t longest = __atomic_load_n(&stratum_totals[stratum], __ATOMIC_RELAXED) / WINDOWS_IN_TOTAL;
  unsigned doublings = windows.doublings[stratum];
  while (window_length(doublings, interval) < interval && 2 * window_length(doublings, interval) <= longest)
    ++doublings;
  const uint64_t length = window_length(doublings, interval), pick = 1 + random_below(length);
  windows.doublings[stratum] = doublings;
  windows.after_pick[stratum] = length - pick;
  return pick;
}

// 0 when it is not sampled. No two picks are further apart than two intervals, so an allocation of that size
// always comes here, and is counted exactly.
static uint64_t weigh(unsigned stratum, size_t bytes, uint64_t interval) {
  if (bytes >= 2 * interval) return bytes;
  uint64_t weight = 0, pick = windows.until_pick[stratum] ?: open_window(stratum, interval);
  while (pick <= bytes) {
    const uint64_t length = window_length(windows.doublings[stratum], interval);
    weight += length;
    __atomic_add_fetch(&stratum_totals[stratum], length, __ATOMIC_RELAXED);
    pick += windows.after_pick[stratum];
    pick += open_window(stratum, interval);
  }
  windows.until_pick[stratum] = pick - bytes;
  return weight;
}

// Or a parent's forked children would all sample the same allocations.
static void forget_windows(void) { __builtin_memset(&windows, 0, sizeof windows); }
