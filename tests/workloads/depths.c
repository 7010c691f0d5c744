// depths ROUNDS BYTES: works for 10 ms under BYTES of stack, then for 10 ms under none, and so on.
#include <alloca.h>
#include <string.h>

#include "workload.h"

FRAME void work(void) { spin(10); }
FRAME void shallow(void) { work(); }

FRAME void deep(long bytes) {
  char* memory = memset(alloca(bytes), 1, bytes);
  work();
  __asm__ volatile("" ::"r"(memory) : "memory");
}

int main(int argc, char** argv) {
  wait_for_go();
  for (long round = 0; round < argument(argc, argv, 1, 40); ++round) {
    deep(argument(argc, argv, 2, 32 << 10));
    shallow();
  }
}
