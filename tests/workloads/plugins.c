// plugins FIRST.so SECOND.so: loads, runs and unloads each in turn, and prints where its code was.
#include <dlfcn.h>

#include "workload.h"

static void use(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (!library) exit(1);
  void (*run_plugin)(void) = dlsym(library, "run_plugin");
  printf("%p\n", (void*)run_plugin);
  run_plugin();
  dlclose(library);
}

FRAME void use_first(const char* path) { use(path); }
FRAME void use_second(const char* path) { use(path); }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  wait_for_go();
  for (int round = 0; round < 3; ++round) {
    use_first(argv[1]);
    use_second(argv[2]);
  }
}
