// Stands in bin/ for each program of the archive, and starts the real one with the archive's own loader and
// libraries. A program can't name a loader by a relative path, and an environment variable would reach the
// commands that it runs.
//
// bin/flamewright-loader    the loader. It is in bin/ because /proc/self/exe names it, and programs find each
// other by that lib/loaders/NAME          a link to it, which gives the process its name lib/programs/NAME
// the real program

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char** words) {
  char* bin = realpath("/proc/self/exe", NULL);
  if (bin == NULL) {
    fprintf(stderr, "flamewright: error: /proc/self/exe: %s\n  Mount /proc.\n", strerror(errno));
    return 2;
  }
  char* name = strrchr(bin, '/');
  *name++ = '\0';
  enum { kOwnWords = 6 };
  char** command = (char**)calloc(count + kOwnWords + 1, sizeof *command);
  if (command != NULL && asprintf(&command[0], "%s/../lib/loaders/%s", bin, name) > 0 &&
      asprintf(&command[2], "%s/../lib", bin) > 0 &&
      asprintf(&command[5], "%s/../lib/programs/%s", bin, name) > 0) {
    command[1] = "--library-path";
    command[3] = "--argv0";
    command[4] = count > 0 ? words[0] : name;
    for (int index = 1; index < count; ++index) command[kOwnWords + index - 1] = words[index];
    execv(command[0], command);
  }
  fprintf(
      stderr,
      "flamewright: error: %s/../lib: %s\n  Keep the archive's directory whole, and link to its programs.\n",
      bin, strerror(errno));
  _exit(2);
}
