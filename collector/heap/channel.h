// Reports to the recorder, and waits for it when it falls behind.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/recorder/heap_protocol.h"

// The recorder has a uprobe here. The kernel emulates a nop, so a report costs one trap.
__attribute__((visibility("hidden"))) void flamewright_heap_action(uint64_t token, uint64_t action,
                                                                   uint64_t address, uint64_t bytes,
                                                                   uint64_t weight);
__asm__(
    ".text\n"
    ".type flamewright_heap_action, @function\n"
    "flamewright_heap_action:\n"
    ".cfi_startproc\n"
    "nop\n"
    "ret\n"
    ".cfi_endproc\n"
    ".size flamewright_heap_action, . - flamewright_heap_action\n");

static const struct fw_heap_channel no_channel;
static const volatile struct fw_heap_channel* channel = &no_channel;

static void open_channel(void) {
  const char* const id = getenv(FW_HEAP_VARIABLE);
  const struct fw_heap_channel* const memory = id ? shmat((int)strtol(id, NULL, 10), NULL, SHM_RDONLY) : NULL;
  if (!memory || (intptr_t)memory == -1) return;
  if (memory->magic == FW_HEAP_MAGIC) {
    channel = memory;
  } else {
    shmdt(memory);
  }
}

static uint64_t monotonic_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

// A recorder that is killed can't say so. It is waited for once, for this long.
static const uint64_t kPatienceNanos = 2000000000;

static void end_batch(void) {
  static uint64_t last_end;
  static uint64_t stuck_at = UINT64_MAX;
  const uint64_t now = monotonic_now(), awaited = __atomic_exchange_n(&last_end, now, __ATOMIC_RELAXED);
  flamewright_heap_action(channel->token, FW_HEAP_BATCH_END, 0, 0, 0);
  const int saved = errno;
  while (channel->token && channel->taken_until < awaited && channel->taken_until != stuck_at) {
    if (monotonic_now() - now > kPatienceNanos) stuck_at = channel->taken_until;
    // Not nanosleep(), at which a thread can be cancelled.
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000}, NULL);
  }
  errno = saved;
}

static inline void report(enum fw_heap_action action, const void* address, uint64_t bytes, uint64_t weight) {
  static uint64_t in_batch;
  if (!channel->token) return;
  flamewright_heap_action(channel->token, action, (uintptr_t)address, bytes, weight);
  if (__atomic_add_fetch(&in_batch, 1, __ATOMIC_RELAXED) < channel->batch) return;
  __atomic_store_n(&in_batch, 0, __ATOMIC_RELAXED);
  end_batch();
}
