// ifuncs COUNT: calls each of several IFUNCs that often, from a function named after it.
#include <string.h>

#include "workload.h"

static char from[64] = "text", to[64];
static volatile size_t size = sizeof from, sink;

#ifdef __x86_64__
__attribute__((target_clones("avx2", "sse4.2", "default")))
#endif
void cloned(void) {
  ++sink;
}

FRAME void use_cloned(void) { cloned(); }
FRAME void use_memcpy(void) { memcpy(to, from, size); }
FRAME void use_memset(void) { memset(to, 0, size); }
FRAME void use_strlen(void) { sink = strlen(from); }
FRAME void use_strchr(void) { sink = strchr(from, (int)size) != NULL; }

int main(int argc, char** argv) {
  wait_for_go();
  for (long count = argument(argc, argv, 1, 50); count > 0; --count) {
    use_cloned();
    use_memcpy();
    use_memset();
    use_strlen();
    use_strchr();
  }
}
