#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// A function that stays a frame of its own, under its own name.
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED long nanos_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

// Burns this much CPU time in the caller, however busy the machine is.
INLINED void spin(long milliseconds) {
  const long end = nanos_of(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
  do {
    for (int step = 0; step < 200000; ++step) __asm__ volatile("");
  } while (nanos_of(CLOCK_THREAD_CPUTIME_ID) < end);
}

// Says "ready" and waits for a byte or the end of standard input, so that a test can attach first.
INLINED void wait_for_go(void) {
  char go;
  if (write(STDOUT_FILENO, "ready\n", 6) != 6 || read(STDIN_FILENO, &go, 1) < 0) exit(1);
}

INLINED long argument(int argc, char** argv, int index, long otherwise) {
  return index < argc ? atol(argv[index]) : otherwise;
}
