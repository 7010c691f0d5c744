// jit MILLISECONDS: works in code that it makes as it runs, and names that in a perf map.
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

int main(int argc, char** argv) {
  // push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
  static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
  void* code =
      mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, loop, sizeof loop);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%p %zx generated_loop\n", code, sizeof loop);
  fclose(map);
  const long end = argument(argc, argv, 1, 200) * 1000000;
  while (nanos_of(CLOCK_THREAD_CPUTIME_ID) < end) ((void (*)(long))code)(1000000);
}
