// Reads one count after another, and answers each with a line when it has done that much work, 150 calls
// deep.
#include "workload.h"

FRAME void descend(long depth, long work) {
  volatile char frame[64] = {0};
  if (depth > 0) descend(depth - 1, work);
  for (long step = 0; depth == 0 && step < 1000 * work; ++step) frame[0] = 1;
  frame[1] = frame[0];
}

int main(void) {
  for (char line[32]; fgets(line, sizeof line, stdin);) {
    descend(150, atol(line));
    if (write(STDOUT_FILENO, "\n", 1) != 1) return 1;
  }
}
