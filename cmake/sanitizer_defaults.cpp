// Linked into every program of a sanitizer build, since sudo drops the variables that could say the same.

#include <sys/prctl.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the runtimes look for these names
extern "C" {

// The usual status of 1 is also that of a diff's failed gate.
const char* __asan_default_options() { return "exitcode=66"; }
const char* __ubsan_default_options() { return "exitcode=66:print_stacktrace=1"; }

// Qt's platform code leaves a few blocks of these libraries at exit.
const char* __lsan_default_suppressions() { return "leak:libfontconfig.so\nleak:libdbus-1.so\n"; }
const char* __lsan_default_options() { return "print_suppressions=0"; }
// The leak check stops threads with ptrace, which a process that has changed its user may not do.
int __lsan_is_turned_off() { return ::prctl(PR_GET_DUMPABLE) == 1 ? 0 : 1; }

// QProcess clones while threads run, and its child goes straight to exec.
const char* __tsan_default_options() { return "die_after_fork=0"; }

// These libraries are not instrumented, so their copies and frees are seen without the locks around them.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libQt6Core.so\ncalled_from_lib:libQt6Gui.so\ncalled_from_lib:libQt6DBus.so\n"
         "called_from_lib:libQt6XcbQpa.so\ncalled_from_lib:libxcb.so\ncalled_from_lib:libglib-2.0.so\n";
}

#ifdef __SANITIZE_THREAD__
// QProcess's child shares its parent's memory until the exec. ThreadSanitizer's clone() would mark the
// parent's thread as a forked child, and ignore its locks from then on.
int __clone(int (*start)(void*), void* stack, int flags, void* argument, ...);
int clone(int (*start)(void*), void* stack, int flags, void* argument, int* pidfd) {
  return __clone(start, stack, flags, argument, pidfd, nullptr, nullptr);
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
