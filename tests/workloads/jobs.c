// jobs exits|threads|parent: work that sampling by thread misses. Prints the CPU time that it took in all.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "workload.h"

static void fork_and_wait(void) {
  if (fork() == 0) _exit(0);
  wait(NULL);
}

// Each child does nothing but take down its copy of the page tables.
FRAME void exits(void) {
  enum { BYTES = 128 << 20 };
  char* memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, BYTES, MADV_NOHUGEPAGE);
  memset(memory, 1, BYTES);
  const long end = nanos_of(CLOCK_THREAD_CPUTIME_ID) + 500000000;
  while (nanos_of(CLOCK_THREAD_CPUTIME_ID) < end) fork_and_wait();
  munmap(memory, BYTES);  // or its own exit would take time that it can't print
}

FRAME void* short_thread(void* nothing) {
  spin(1);
  return nothing;
}

FRAME void threads(void) {
  for (int count = 0; count < 500; ++count) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, short_thread, NULL) == 0) pthread_join(thread, NULL);
  }
}

FRAME void between_forks(void) { spin(1); }
FRAME void after_forks(long milliseconds) { spin(milliseconds); }

// The two take equal time.
FRAME void parent(void) {
  long nanos = 0;
  for (int count = 0; count < 400; ++count) {
    nanos -= nanos_of(CLOCK_THREAD_CPUTIME_ID);
    between_forks();
    nanos += nanos_of(CLOCK_THREAD_CPUTIME_ID);
    fork_and_wait();
  }
  after_forks(nanos / 1000000);
}

static long nanos_used(int who) {
  struct rusage used;
  getrusage(who, &used);
  return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000L +
         (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000L;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  wait_for_go();
  if (strcmp(argv[1], "exits") == 0) exits();
  if (strcmp(argv[1], "threads") == 0) threads();
  if (strcmp(argv[1], "parent") == 0) parent();
  printf("%ld\n", nanos_used(RUSAGE_SELF) + nanos_used(RUSAGE_CHILDREN));
}
