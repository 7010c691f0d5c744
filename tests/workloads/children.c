// children COUNT: processes that live 20 ms, working for 4 of them. Every other one execs first.
#include <string.h>
#include <sys/wait.h>

#include "workload.h"

FRAME void forked_work(void) { spin(4); }
FRAME void execed_work(void) { spin(4); }

static void live(void (*work)(void)) {
  work();
  usleep(16000);
  _exit(0);
}

int main(int argc, char** argv) {
  enum { AT_ONCE = 8 };
  if (argc > 1 && strcmp(argv[1], "child") == 0) live(execed_work);
  wait_for_go();
  for (long child = 0; child < argument(argc, argv, 1, 200); ++child) {
    if (child >= AT_ONCE) wait(NULL);
    if (fork() != 0) continue;
    if (child % 2) execl("/proc/self/exe", argv[0], "child", NULL);
    live(forked_work);
  }
  while (wait(NULL) > 0) continue;
}
