// neighbour SEED: background load, until its standard input closes. For random tenths of a second it idles,
// computes, or sweeps more memory than the caches hold.
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "../workload.h"

enum { kBytes = 64 << 20, kSweepBytes = 4 << 20 };

int main(int count, char** arguments) {
  static char memory[kBytes];
  srandom(count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : 1);
  struct pollfd input = {.fd = 0, .events = POLLIN};
  while (poll(&input, 1, 0) == 0) {
    const int milliseconds = 20 + (int)(random() % 500);
    const long phase = random() % 3;
    if (phase == 0) poll(&input, 1, milliseconds);
    if (phase == 1) spin(milliseconds);
    for (int step = 0; phase == 2 && step < milliseconds; ++step) {
      memset(memory + (size_t)step * kSweepBytes % kBytes, step, kSweepBytes);
      __asm__ volatile("" : : "r"(memory) : "memory");
    }
  }
}
