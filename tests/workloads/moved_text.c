// Puts a copy of all its code in the place of the original, as programs do to get huge pages, then works.
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

extern char _init[], etext[];  // NOLINT(bugprone-reserved-identifier)

FRAME void moved_work(void) { spin(200); }

int main(void) {
  char* const text = _init - (unsigned long)_init % 4096;
  const size_t size = etext - text;
  char* copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, text, size);
  if (mprotect(copy, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0 ||
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) != text ||
      mprotect(text, size, PROT_READ | PROT_EXEC) != 0) {
    return 1;
  }
  wait_for_go();
  moved_work();
}
