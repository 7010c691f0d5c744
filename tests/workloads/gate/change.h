// What a gate benchmark changes in a program, and the loop that drives it. Each change is a macro:
//   RENAMED, INLINED  the program's own hot function has another name, or is inlined
//   FASTER            the program leaves out some work that it does not need
//   NEW_FUNCTION=R    a new function is called R times a round, on average
//   HOT_FUNCTION=R    the hot function goes over its input R more times a round
//   MORE_ROUNDS=R     everything is done R more times a round
//   SLEEP=R           it sleeps for a millisecond R times a round
//   THREADS=N         N threads share the rounds
//   CALIBRATE         it prints the CPU time of the added work, as a share of the rest
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef NEW_FUNCTION
#define NEW_FUNCTION 0
#endif
#ifndef HOT_FUNCTION
#define HOT_FUNCTION 0
#endif
#ifndef MORE_ROUNDS
#define MORE_ROUNDS 0
#endif
#ifndef SLEEP
#define SLEEP 0
#endif
#ifndef THREADS
#define THREADS 1
#endif

#ifndef __cplusplus
#define nullptr NULL
#endif

#define FRAME __attribute__((noinline))
#ifdef INLINED
#define HOT static inline __attribute__((always_inline))
#else
#define HOT static FRAME
#endif

static int64_t added_nanos;

static inline int64_t cpu_nanos(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

// Around added work, with -1 before it and 1 after.
static inline void time_added_work(int sign) {
#ifdef CALIBRATE
  __atomic_add_fetch(&added_nanos, sign * cpu_nanos(CLOCK_THREAD_CPUTIME_ID), __ATOMIC_RELAXED);
#endif
  (void)sign;
}

// How often to do something in this round, so that it is done `rate` times a round on average.
static inline long times_in(long round, double rate) {
  return (long)((double)(round + 1) * rate) - (long)((double)round * rate);
}

static inline uint32_t next_random(uint64_t* state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 33);
}

// Rounds differ in size, as real inputs do. Rounds of one length could keep step with the sampler.
static inline int varied(int mean, uint64_t* state) {
  return mean / 2 + (int)(next_random(state) % (uint32_t)mean);
}

// The program defines this. It returns a checksum.
static uint64_t do_round(long round);

static long rounds;
static long next_round;
static uint64_t checksum;

static FRAME void back_off(void) { usleep(1000); }

static FRAME void* work(void* unused) {
  for (long round = 0; (round = __atomic_fetch_add(&next_round, 1, __ATOMIC_RELAXED)) < rounds;) {
    __atomic_add_fetch(&checksum, do_round(round), __ATOMIC_RELAXED);
    for (long more = times_in(round, MORE_ROUNDS); more > 0; --more) {
      time_added_work(-1);
      __atomic_add_fetch(&checksum, do_round(rounds + round), __ATOMIC_RELAXED);
      time_added_work(1);
    }
    for (long more = times_in(round, SLEEP); more > 0; --more) back_off();
  }
  return unused;
}

static inline int run_rounds(int count, char** arguments) {
  rounds = count > 1 ? strtol(arguments[1], nullptr, 10) : 100;
  pthread_t threads[THREADS];
  for (int each = 1; each < THREADS; ++each) pthread_create(&threads[each], nullptr, work, nullptr);
  work(nullptr);
  for (int each = 1; each < THREADS; ++each) pthread_join(threads[each], nullptr);
  printf("%lx %f\n", checksum,
         (double)added_nanos / (double)(cpu_nanos(CLOCK_PROCESS_CPUTIME_ID) - added_nanos));
  return 0;
}
