// Preloaded, it sets the wall clock of one process: by as many seconds as the symbolic link at
// $CLOCK_OFFSET_LINK says, for as long as that exists.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* now) {
  const int result = (int)syscall(SYS_clock_gettime, clock, now);
  char offset[32] = "";
  if (clock == CLOCK_REALTIME && readlink(getenv("CLOCK_OFFSET_LINK"), offset, sizeof offset - 1) > 0)
    now->tv_sec += atol(offset);
  return result;
}
