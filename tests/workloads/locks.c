// usage: locks locks|stalls|writes FILE
// Waits whose lengths and causes are known.

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "workload.h"

pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER, log_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t held, taken;
static int never[2];

enum { ROUNDS = 20 };

FRAME void* stays_idle(void* unused) {
  char byte;
  return read(never[0], &byte, 1) < 0 ? NULL : unused;
}

INLINED void hold(pthread_mutex_t* lock, long milliseconds) {
  pthread_mutex_lock(lock);
  sem_post(&held);
  usleep(1000 * milliseconds);
  pthread_mutex_unlock(lock);
  sem_wait(&taken);
}

INLINED void take(pthread_mutex_t* lock) {
  sem_wait(&held);
  pthread_mutex_lock(lock);
  pthread_mutex_unlock(lock);
  sem_post(&taken);
}

FRAME void settles_accounts(void) { hold(&accounts_lock, 30); }
FRAME void rotates_log(void) { hold(&log_lock, 10); }
FRAME void reads_balance(void) { take(&accounts_lock); }
FRAME void appends_line(void) { take(&log_lock); }

FRAME void* holder(void* unused) {
  for (int round = 0; round < ROUNDS; ++round) {
    settles_accounts();
    rotates_log();
  }
  return unused;
}

FRAME void stalls_once(void) { usleep(400000); }

FRAME void naps_often(void) {
  for (int nap = 0; nap < 100; ++nap) usleep(4000);
}

FRAME void writes(int file, size_t bytes) {
  static char text[3000];
  for (int round = 0; round < 100; ++round) {
    if (write(file, text, bytes) < 0) exit(1);
  }
}

FRAME void writes_much(int file) { writes(file, 3000); }
FRAME void writes_little(int file) { writes(file, 1000); }

// NOLINTNEXTLINE(misc-no-recursion): timing it must count each millisecond once
FRAME void sleeps_at_depth(int depth) {
  usleep(20000);
  if (depth > 1) sleeps_at_depth(depth - 1);
}

int main(int argc, char** argv) {
  pthread_t idle, other;
  if (argc < 2 || pipe(never) != 0 || pthread_create(&idle, NULL, stays_idle, NULL) != 0) return 1;
  if (strcmp(argv[1], "stalls") == 0) {
    stalls_once();
    naps_often();
  } else if (strcmp(argv[1], "writes") == 0 && argc > 2) {
    const int file = open(argv[2], O_WRONLY | O_CREAT, 0600);
    writes_much(file);
    writes_little(file);
    sleeps_at_depth(5);
  } else if (sem_init(&held, 0, 0) == 0 && sem_init(&taken, 0, 0) == 0 &&
             pthread_create(&other, NULL, holder, NULL) == 0) {
    for (int round = 0; round < ROUNDS; ++round) {
      reads_balance();
      appends_line();
    }
  }
}
