#include <pthread.h>

#include "../workload.h"

void calledBack(int depth);

// Moves Go's own thread-local variable away from the thread pointer.
__thread long results[40];

FRAME void spin_in_c(long milliseconds) {
  // Go keeps the running goroutine in this register, and C need not.
#ifdef __aarch64__
  register long other __asm__("x28") = 0;
#else
  register long other __asm__("r14") = 0;
#endif
  __asm__ volatile("" : "+r"(other));
  spin(milliseconds);
  __asm__ volatile("" : "+r"(other));
}

FRAME void wait_in_c(void) { wait_for_go(); }

FRAME void call_back(int depth) {
  calledBack(depth);
  ++results[depth];
}

FRAME static void* thread_in_c(void* unused) {
  for (int round = 0; round < 5; ++round) call_back(0);
  return unused;
}

void call_back_from_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, thread_in_c, NULL) == 0) pthread_join(thread, NULL);
}
