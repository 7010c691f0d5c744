// ratio [MILLISECONDS]: three parts of its time in three_parts, and one in one_part.
#include "workload.h"

FRAME void three_parts(void) { spin(75); }
FRAME void one_part(void) { spin(25); }

int main(int argc, char** argv) {
  wait_for_go();
  for (long left = argument(argc, argv, 1, 200); left > 0; left -= 100) {
    three_parts();
    one_part();
  }
}
