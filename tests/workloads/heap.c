// usage: heap SCENE [COUNT [WAIT]]
// Allocations whose sizes are known. Each function's name says what becomes of its blocks.

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "workload.h"

enum { MIB = 1 << 20, RECENT = 64, SPIKE_BLOCKS = 16384 };

// Keeps the compiler from removing an allocation.
INLINED void* used(void* block) {
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

FRAME void leaks(void) { used(malloc(1100)); }

// 16 to 1,024 bytes, 520 on average.
FRAME void churns(long step) {
  static void* recent[RECENT];
  free(recent[step % RECENT]);
  recent[step % RECENT] = used(malloc(16 + step * 37 % 64 * 16));
}

FRAME void spikes(void) {
  static void* blocks[SPIKE_BLOCKS];
  for (int at = 0; at < SPIKE_BLOCKS; ++at) blocks[at] = used(malloc(4096));
  for (int at = 0; at < SPIKE_BLOCKS; ++at) free(blocks[at]);
}

FRAME void fills_a_cache(void) {
  for (int at = 0; at < 4096; ++at) used(malloc(1024));
}

FRAME void busy(long count) {
  fills_a_cache();
  for (long step = 0; step < count; ++step) {
    churns(step);
    if (step % 100 == 0) leaks();
    if (step == count * 3 / 4) spikes();
  }
}

FRAME void keeps_one_of_each(void) {
  void* aligned = NULL;
  used(calloc(1000, 3));
  used(memalign(64, 5000));
  used(aligned_alloc(64, 6400));
  if (posix_memalign(&aligned, 64, 7000) == 0) used(aligned);
  used(valloc(9000));
}

FRAME void grows_and_keeps(void) {
  void* block = NULL;
  // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): these sizes don't fail
  for (size_t size = 1000; size <= 10000; size += 1000) block = used(realloc(block, size));
}

FRAME void fails_to_grow(void) {
  volatile size_t too_much = PTRDIFF_MAX;
  used(realloc(used(malloc(2000)), too_much));
}

FRAME void keeps_six_of_eight_mapped(void) {
  char* const start = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(start + 3 * MIB, 2 * MIB);
}

FRAME void remaps_to_three(void) {
  void* const start = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  used(mremap(start, MIB, 3 * MIB, MREMAP_MAYMOVE));
}

FRAME void only_reserves(void) { used(mmap(NULL, 64 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }

FRAME void* hands_over(void* unused) {
  (void)unused;
  return used(malloc(40000));
}

FRAME void family(void) {
  keeps_one_of_each();
  grows_and_keeps();
  fails_to_grow();
  keeps_six_of_eight_mapped();
  remaps_to_three();
  only_reserves();
  pthread_t thread;
  void* block = NULL;
  if (pthread_create(&thread, NULL, hands_over, NULL) == 0 && pthread_join(thread, &block) == 0) free(block);
}

FRAME void leaks_in_child(void) { used(malloc(5 * MIB)); }
FRAME void lost_at_exec(void) { used(malloc(7 * MIB)); }
FRAME void* kept_by_parent(void) { return used(malloc(2 * MIB)); }

FRAME void forks(char* self) {
  void* const inherited = kept_by_parent();
  for (int child = 0; child < 3; ++child) {
    if (fork() == 0) {
      free(inherited);
      leaks_in_child();
      _exit(0);
    }
    wait(NULL);
  }
  lost_at_exec();
  execl(self, self, "cache", NULL);
}

FRAME void* allocates_once(void* unused) {
  (void)unused;
  free(used(malloc(8000)));
  return NULL;
}

// Each is far shorter than a sampling interval.
FRAME void brief_threads(long count) {
  for (pthread_t thread; count > 0 && pthread_create(&thread, NULL, allocates_once, NULL) == 0; --count)
    pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  const char* const scene = argc > 1 ? argv[1] : "busy";
  const long count = argument(argc, argv, 2, 3000000);
  if (argc > 3) wait_for_go();
  const long start = nanos_of(CLOCK_MONOTONIC);
  if (strcmp(scene, "busy") == 0) busy(count);
  if (strcmp(scene, "family") == 0) family();
  if (strcmp(scene, "forks") == 0) forks(argv[0]);
  if (strcmp(scene, "cache") == 0) fills_a_cache();
  if (strcmp(scene, "threads") == 0) brief_threads(count);
  dprintf(STDOUT_FILENO, "took %ld\n", nanos_of(CLOCK_MONOTONIC) - start);
}
