// Passes for a JVM whose structures are unknown. Works in generated code, which with an argument it lists in
// a perf map.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void* gHotSpotVMStructs;

int main(int count, char** arguments) {
  static const char count_down[] = "\x48\xff\xcf\x75\xfb\xc3";  // dec rdi; jnz back; ret
  void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, count_down, sizeof count_down);
  if (count > 1) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof count_down, arguments[1]);
    fclose(map);
    puts(path);
  }
  ((void (*)(long))code)(1000000000);
  return 0;
}
