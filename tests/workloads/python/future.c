// Exports what CPython does, with a version that is yet to come.
#include <time.h>

const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];  // NOLINT(bugprone-reserved-identifier)

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void) {  // NOLINT(bugprone-reserved-identifier)
  while (clock() < CLOCKS_PER_SEC / 4) continue;
}

int main(void) {
  _PyEval_EvalFrameDefault();
  return _PyRuntime[0];
}
