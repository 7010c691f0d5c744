// pingpong ROUNDS: two threads wake each other as fast as they can, and halfway one takes a single long nap.
// Prints the nanoseconds of that nap, and how often the threads blocked.
#include <pthread.h>
#include <sys/resource.h>

#include "workload.h"

static int there[2], back[2];

FRAME void* answer(void* unused) {
  for (char ball; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;) continue;
  return unused;
}

FRAME void serve(long rounds) {
  for (char ball = 0; rounds > 0; --rounds) {
    if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1) exit(1);
  }
}

FRAME void rare_nap(void) { usleep(600000); }

int main(int argc, char** argv) {
  pthread_t partner;
  if (pipe(there) != 0 || pipe(back) != 0) return 1;
  pthread_create(&partner, NULL, answer, NULL);
  wait_for_go();
  serve(argument(argc, argv, 1, 40000) / 2);
  const long start = nanos_of(CLOCK_MONOTONIC);
  rare_nap();
  const long napped = nanos_of(CLOCK_MONOTONIC) - start;
  serve(argument(argc, argv, 1, 40000) / 2);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld %ld\n", napped, usage.ru_nvcsw);
}
