// sides MODE NUMBER [ARGUMENT...]: commands that are hard to compare. Each mode is the function of its name.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "workload.h"

static long number;
static long* last_to_run;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Prints how often it found that the other side had run since it last looked.
static void* count_switches(void* unused) {
  long switches = 0;
  while (nanos_of(CLOCK_THREAD_CPUTIME_ID) < 60000000)
    switches += __atomic_exchange_n(last_to_run, number, __ATOMIC_RELAXED) != number;
  dprintf(STDOUT_FILENO, "%ld\n", switches);
  return unused;
}

// In a thread, and in a child that has left the process group. Both sides give the same file.
static void turns(const char* path) {
  last_to_run = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
  if (fork() == 0) {
    setsid();
    count_switches(NULL);
    _exit(0);
  }
  pthread_t thread;
  pthread_create(&thread, NULL, count_switches, NULL);
  pthread_join(thread, NULL);
  wait(NULL);
}

FRAME void* update_table(void* unused) {
  if (number) pthread_mutex_lock(&lock);
  spin(100);
  if (number) pthread_mutex_unlock(&lock);
  return unused;
}

// Two threads work, under one lock unless NUMBER is 0.
static void locked(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, update_table, NULL);
  update_table(NULL);
  pthread_join(thread, NULL);
}

static void timed(void) {
  const long end = nanos_of(CLOCK_MONOTONIC) + number * 1000000;
  while (nanos_of(CLOCK_MONOTONIC) < end) spin(1);
}

FRAME void* idle(void* unused) {
  pause();
  return unused;
}

static void memory(void) {
  if (mmap(NULL, (size_t)number << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
      MAP_FAILED)
    exit(1);
}

static void no_pidfd(char** command) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) execv(command[0], command);
  exit(1);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  number = argument(argc, argv, 2, 0);
  if (strcmp(argv[1], "turns") == 0) turns(argv[3]);
  if (strcmp(argv[1], "locked") == 0) locked();
  if (strcmp(argv[1], "timed") == 0) timed();
  if (strcmp(argv[1], "memory") == 0) memory();
  if (strcmp(argv[1], "no-pidfd") == 0) no_pidfd(argv + 3);
  if (strcmp(argv[1], "idle") == 0) {
    pthread_t thread;
    for (long each = 0; each < number; ++each) pthread_create(&thread, NULL, idle, NULL);
    spin(100);
  }
}
