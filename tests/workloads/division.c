// A loop whose time goes to one division, in an inlined callee, and a second function of a third its cost.
#include "workload.h"

INLINED unsigned long reduce(unsigned long value, unsigned long modulus) {
  return (value | 1UL << 63) % modulus;  // the slow line
}

FRAME unsigned long checksum(long rounds, unsigned long modulus) {
  unsigned long sum = 1;
  for (long round = 0; round < rounds; ++round) {
    sum = reduce(sum * 3 + (unsigned long)round, modulus);  // the call of reduce
  }
  return sum;
}

FRAME void idle_loop(long milliseconds) { spin(milliseconds); }

int main(int argc, char** argv) {
  const long milliseconds = argument(argc, argv, 1, 300);
  unsigned long sum = 0;
  while (nanos_of(CLOCK_THREAD_CPUTIME_ID) < milliseconds * 1000000) sum += checksum(1000000, 1000003);
  idle_loop(milliseconds / 3);
  return sum == 0;
}
