// Spends its time in two functions of its own and in the kernel: in the main thread, another, and a child.
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;
static long rounds = 400;

__attribute__((noipa)) static void compute(void) {
  volatile long steps[2];  // a frame, so that a frame pointer is kept
  for (steps[0] = 0; steps[0] < 50000; ++steps[0]) ++sink;
}

__attribute__((noipa)) static void ask_kernel(void) {
  for (int call = 0; call < 300; ++call) sink += getppid();
}

__attribute__((noipa)) static void descend(int depth) {
  if (depth > 0) {
    descend(depth - 1);
  } else {
    compute();
    ask_kernel();
  }
}

__attribute__((noipa)) static void* work(void* depth) {
  for (long round = 0; round < rounds; ++round) descend((int)(long)depth);
  return NULL;
}

// busy [ROUNDS [DEPTH]]
int main(int count, char** words) {
  if (count > 1) rounds = atol(words[1]);
  void* depth = (void*)(count > 2 ? atol(words[2]) : 2);
  pthread_t thread;
  if (fork() == 0) _exit(work(depth) != NULL);
  pthread_create(&thread, NULL, work, depth);
  work(depth);
  pthread_join(thread, NULL);
  return wait(NULL) < 0;
}
