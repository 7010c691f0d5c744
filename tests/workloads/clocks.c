// Spends its time in the vdso, and in PLT stubs on the way to a function that does next to nothing.
#include "workload.h"

static int within(long end) { return nanos_of(CLOCK_THREAD_CPUTIME_ID) < end; }

FRAME void read_clocks(long end) {
  while (within(end)) {
    for (int call = 0; call < 10000; ++call) nanos_of(CLOCK_MONOTONIC_COARSE);
  }
}

FRAME void call_stubs(long end) {
  while (within(end)) {
    for (int call = 0; call < 10000; ++call) __asm__ volatile("" ::"r"(a64l("")) : "memory");
  }
}

int main(void) {
  wait_for_go();
  read_clocks(nanos_of(CLOCK_THREAD_CPUTIME_ID) + 100000000);
  call_stubs(nanos_of(CLOCK_THREAD_CPUTIME_ID) + 300000000);
}
