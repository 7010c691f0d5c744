#include <string.h>

enum { kParseSteps = 40000000, kAuditSteps = 0, kPrintSteps = 30000000 };

#define SPINNER(name, factor)                                    \
  __attribute__((noipa)) unsigned long name(long steps) {        \
    unsigned long state = 1;                                     \
    while (steps-- > 0) state = state * (factor) + (state >> 7); \
    return state;                                                \
  }

SPINNER(parse, 77771)
SPINNER(audit, 77773)
SPINNER(print, 77777)

int main(int count, char** words) {
  if (count != 2) return 1;
  if (strcmp(words[1], "parse") == 0) return parse(kParseSteps) + audit(kAuditSteps) == 0;
  if (strcmp(words[1], "print") == 0) return print(kPrintSteps) == 0;
  return 1;
}
