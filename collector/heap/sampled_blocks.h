// The addresses of the live blocks that were sampled, so that only their frees are reported. It takes no
// lock, and so is safe across a fork.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
  BUCKET_BITS = 14,
  BUCKETS = 1 << BUCKET_BITS,
  BUCKET_SLOTS = 8,
  // A bucket once had no room. From then on, every free that hashes to it is reported.
  OVERFLOWED = 0x80,
};

static uint8_t bucket_counts[BUCKETS];
static const void* bucket_slots[BUCKETS][BUCKET_SLOTS];

static inline unsigned bucket_of(const void* block) {
  return (uintptr_t)block * 0x9E3779B97F4A7C15 >> (64 - BUCKET_BITS);
}

static inline bool may_be_sampled(const void* block) {
  return __builtin_expect(__atomic_load_n(&bucket_counts[bucket_of(block)], __ATOMIC_RELAXED) != 0, 0);
}

static void take_all_for_sampled(void) { __builtin_memset(bucket_counts, OVERFLOWED, sizeof bucket_counts); }

static bool replace_in_bucket(unsigned bucket, const void* old, const void* with) {
  for (int slot = 0; slot < BUCKET_SLOTS; ++slot) {
    const void** const place = &bucket_slots[bucket][slot];
    if (__atomic_load_n(place, __ATOMIC_RELAXED) == old && __sync_bool_compare_and_swap(place, old, with))
      return true;
  }
  return false;
}

static void remember_block(const void* block) {
  const unsigned bucket = bucket_of(block);
  if (bucket_counts[bucket] & OVERFLOWED) return;
  if (replace_in_bucket(bucket, NULL, block)) {
    __atomic_add_fetch(&bucket_counts[bucket], 1, __ATOMIC_RELAXED);
  } else {
    __atomic_or_fetch(&bucket_counts[bucket], OVERFLOWED, __ATOMIC_RELAXED);
  }
}

// Returns whether its free is to be reported.
static bool forget_block(const void* block) {
  const unsigned bucket = bucket_of(block);
  if (!block || (bucket_counts[bucket] & OVERFLOWED)) return block != NULL;
  if (!replace_in_bucket(bucket, block, NULL)) return false;
  __atomic_sub_fetch(&bucket_counts[bucket], 1, __ATOMIC_RELAXED);
  return true;
}
