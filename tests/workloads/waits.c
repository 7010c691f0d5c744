// Works for 100 ms and naps for about 300, while a second thread sleeps from before "ready" to the end.
// Prints how long the naps took, in nanoseconds.
#include <pthread.h>

#include "workload.h"

FRAME void* sleeps_throughout(void* unused) {
  pause();
  return unused;
}

FRAME void works(void) { spin(10); }
FRAME void naps(void) { usleep(30000); }

int main(void) {
  pthread_t sleeper;
  pthread_create(&sleeper, NULL, sleeps_throughout, NULL);
  wait_for_go();
  long napped = 0;
  for (int round = 0; round < 10; ++round) {
    works();
    const long start = nanos_of(CLOCK_MONOTONIC);
    naps();
    napped += nanos_of(CLOCK_MONOTONIC) - start;
  }
  printf("%ld\n", napped);
}
