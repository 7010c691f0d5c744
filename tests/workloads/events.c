// events COUNT: COUNT page faults in touch_pages. Then as many calls of `probed` from `often`, and a third as
// many from `seldom`. Each call fires a USDT probe too, if that is being watched.
#define _SDT_HAS_SEMAPHORES 1  // NOLINT(bugprone-reserved-identifier)
#include <sys/mman.h>
#include <sys/sdt.h>

#include "workload.h"

__attribute__((section(".probes"))) volatile unsigned short workload_tick_semaphore;

FRAME void touch_pages(long count) {
  char* memory = mmap(NULL, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, count * 4096, MADV_NOHUGEPAGE);
  for (long page = 0; page < count; ++page) memory[page * 4096] = 1;
}

FRAME void probed(void) {
  if (workload_tick_semaphore) STAP_PROBE(workload, tick);
}

FRAME void often(long count) {
  while (count-- > 0) probed();
}

FRAME void seldom(long count) {
  while (count-- > 0) probed();
}

int main(int argc, char** argv) {
  const long count = argument(argc, argv, 1, 300);
  wait_for_go();
  touch_pages(count);
  often(count);
  seldom(count / 3);
}
