// recursion DEPTH MILLISECONDS [FRAME_BYTES]: works at the bottom of DEPTH calls of descend.
// With MILLISECONDS negative it takes that many millions of steps instead, however long they take.
#include <alloca.h>

#include "workload.h"

FRAME void bottom(long work) {
  if (work > 0) spin(work);
  for (long step = work * 1000000; step < 0; ++step) __asm__ volatile("");
}

FRAME void descend(long depth, long work) {
  volatile char locals[64];
  locals[0] = 0;
  depth > 1 ? descend(depth - 1, work) : bottom(work);
  locals[1] = locals[0];
}

// Most of its memory is never touched, so the kernel has no pages for it.
FRAME void large_frame(long bytes, long depth, long work) {
  volatile char* memory = alloca(bytes + 1);
  memory[0] = 0;
  descend(depth, work);
}

int main(int argc, char** argv) {
  wait_for_go();
  large_frame(argument(argc, argv, 3, 0), argument(argc, argv, 1, 500), argument(argc, argv, 2, 200));
}
