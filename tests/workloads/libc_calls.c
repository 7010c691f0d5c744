// Works inside the C library, in the main thread and in another.
#include <pthread.h>

#include "workload.h"

static int order(const void* left, const void* right) { return *(const int*)left - *(const int*)right; }

FRAME void* use_libc(void* unused) {
  for (const long end = nanos_of(CLOCK_THREAD_CPUTIME_ID) + 150000000;
       nanos_of(CLOCK_THREAD_CPUTIME_ID) < end;) {
    int numbers[200];
    for (int index = 0; index < 200; ++index) {
      char* text = malloc(64 + index);
      snprintf(text, 64, "%d %s %f", rand(), "and", index / 7.0);
      numbers[index] = (int)strtod(text, NULL);
      free(text);
    }
    qsort(numbers, 200, sizeof *numbers, order);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, use_libc, NULL);
  use_libc(NULL);
  return pthread_join(thread, NULL);
}
