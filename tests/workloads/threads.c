// Two threads that do the same work: one starts before "ready", and it starts the other afterwards.
#include <pthread.h>
#include <semaphore.h>

#include "workload.h"

static sem_t go;

FRAME void* late_work(void* unused) {
  pthread_setname_np(pthread_self(), "late");
  spin(150);
  return unused;
}

FRAME void* early_work(void* unused) {
  pthread_t late;
  sem_wait(&go);
  pthread_create(&late, NULL, late_work, NULL);
  spin(150);
  pthread_join(late, NULL);
  return unused;
}

int main(void) {
  pthread_t early;
  sem_init(&go, 0, 0);
  pthread_create(&early, NULL, early_work, NULL);
  pthread_setname_np(early, "early");
  wait_for_go();
  sem_post(&go);
  pthread_join(early, NULL);
}
