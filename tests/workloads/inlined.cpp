// C++ names, and calls that exist only in the debug information.
#include "workload.h"

namespace shapes {

INLINED void innermost() { spin(150); }

INLINED void middle() {
  innermost();  // the call of innermost
}

template <class Number>
struct Grid {
  FRAME void fill(Number /*unused*/) {
    middle();  // the call of middle
  }
};

}  // namespace shapes

int main() {
  wait_for_go();
  shapes::Grid<double>().fill(1);
}
