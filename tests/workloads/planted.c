// planted: three stages of fixed CPU time. Built with PLANTED, one of them also calls audit_input.
#include "workload.h"

FRAME void audit_input(void) { spin(40); }

FRAME void parse_input(void) {
  spin(30);
#ifdef PLANTED
  audit_input();
#endif
}

FRAME void compute(void) { spin(40); }
FRAME void write_output(void) { spin(30); }

int main(void) {
  parse_input();
  compute();
  write_output();
  puts("finished");
}
