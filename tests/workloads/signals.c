// Works in two signal handlers, of which one has a stack of its own.
#include <signal.h>

#include "workload.h"

FRAME void plain_handler(__attribute__((unused)) int signal) { spin(100); }
FRAME void alternate_handler(__attribute__((unused)) int signal) { spin(100); }

FRAME void interrupted(int signal) { raise(signal); }

int main(void) {
  static char memory[128 << 10];
  sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = plain_handler}, NULL);
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = alternate_handler, .sa_flags = SA_ONSTACK}, NULL);
  wait_for_go();
  interrupted(SIGUSR1);
  interrupted(SIGUSR2);
}
