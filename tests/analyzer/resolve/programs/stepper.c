// Runs through awkward code one instruction at a time. At each it writes to standard output what a sampler
// would take, and the stack that libunwind finds from inside the process. The memory map comes first.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#ifndef WITHOUT_REFERENCE
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

enum { MOST_FRAMES = 64 };
struct snapshot {
  uint64_t registers[17];  // in DWARF's order
  uint64_t stack_bytes;    // from the stack pointer, as are the next
  uint64_t interrupted_address, interrupted_bytes;
  uint64_t frame_count;
  uint64_t frames[MOST_FRAMES];
};

extern char* __libc_stack_end;
static __thread char* stack_top;
static char signal_stack[1 << 16];
static uint64_t interrupted_at;
static volatile long sink;

static void put(const void* bytes, size_t size) {
  if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size) _exit(3);
}

static void on_step(int number, siginfo_t* info, void* argument) {
  static const int order[17] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const greg_t* saved = ((ucontext_t*)argument)->uc_mcontext.gregs;
  struct snapshot shot = {0};
  for (int index = 0; index < 17; ++index) shot.registers[index] = saved[order[index]];
  char* const sp = (char*)saved[REG_RSP];
  const int alternate = (uint64_t)(sp - signal_stack) < sizeof signal_stack;
  shot.stack_bytes = (alternate ? signal_stack + sizeof signal_stack : stack_top) - sp;
  shot.interrupted_address = alternate ? interrupted_at : 0;
  shot.interrupted_bytes = alternate ? (uint64_t)stack_top - interrupted_at : 0;
#ifndef WITHOUT_REFERENCE
  unw_cursor_t cursor;
  unw_init_local2(&cursor, argument, UNW_INIT_SIGNAL_FRAME);
  do {
    unw_get_reg(&cursor, UNW_REG_IP, &shot.frames[shot.frame_count++]);
  } while (shot.frame_count < MOST_FRAMES && unw_step(&cursor) > 0);
#endif
  put(&shot, sizeof shot);
  put(sp, shot.stack_bytes);
  put((void*)shot.interrupted_address, shot.interrupted_bytes);
}

// Sets or clears the trap flag.
void stepping(int on);
__asm__(
    ".text\n.type stepping, @function\nstepping: .cfi_startproc\n"
    "  pushfq\n .cfi_adjust_cfa_offset 8\n"
    "  andq $~0x100, (%rsp)\n shl $8, %edi\n or %edi, (%rsp)\n"
    "  popfq\n .cfi_adjust_cfa_offset -8\n"
    "  ret\n .cfi_endproc\n.size stepping, .-stepping\n");

// Its CFA is an expression beyond the simple ones: the stack pointer + 16 + 16.
void complex_frame(void (*callee)(void));
__asm__(
    ".text\n.type complex_frame, @function\ncomplex_frame: .cfi_startproc\n"
    "  sub $24, %rsp\n .cfi_escape 0x0f, 4, 0x77, 16, 0x40, 0x22\n"
    "  call *%rdi\n"
    "  add $24, %rsp\n .cfi_def_cfa %rsp, 8\n"
    "  ret\n .cfi_endproc\n.size complex_frame, .-complex_frame\n");

__attribute__((noipa)) void leaf(void) { ++sink; }

__attribute__((noipa)) void with_array(int size) {
  volatile char bytes[size];
  bytes[0] = 1;
  leaf();
  sink += bytes[0];
}

__attribute__((noipa)) void realigned(int size, int b, int c, int d, int e, int f, int on_stack) {
  volatile char aligned[64] __attribute__((aligned(64)));
  volatile char bytes[size];
  aligned[0] = bytes[0] = on_stack;
  leaf();
  sink += aligned[0] + bytes[0];
}

__attribute__((noipa)) void recurse(int depth) {
  if (depth > 0) recurse(depth - 1);
  leaf();
}

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

__attribute__((noipa)) void use_libc(const char* text) {
  int numbers[] = {3, 1, 2};
  struct timespec now;
  qsort(numbers, 3, sizeof *numbers, compare);
  clock_gettime(CLOCK_MONOTONIC, &now);
  sink += strlen(text);
}

__attribute__((noipa)) void on_user_signal(int number, siginfo_t* info, void* context) {
  interrupted_at = ((ucontext_t*)context)->uc_mcontext.gregs[REG_RSP];
  stepping(1);
  leaf();
  stepping(0);
}

__attribute__((noipa)) void send_signal(int flags) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_user_signal, .sa_flags = SA_SIGINFO | flags},
            NULL);
  raise(SIGUSR1);
}

__attribute__((noipa)) void* in_thread(void* unused) {
  stack_top = (char*)pthread_self();
  stepping(1);
  leaf();
  stepping(0);
  return NULL;
}

// Called from the C library's exit code, which then runs the start files' destructors and _fini.
static void step_through_exit(void) { stepping(1); }

static void write_memory_map(void) {
  char line[4096];
  for (FILE* maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);) put(line, strlen(line));
  put("", 1);
}

__attribute__((noipa)) void run(const char* scene) {
  pthread_t thread;
  if (strcmp(scene, "thread") == 0) {
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
  } else if (strcmp(scene, "signal") == 0) {
    send_signal(0);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    send_signal(SA_ONSTACK);
  } else if (strcmp(scene, "calls") == 0) {
    stepping(1);
    with_array(100);
    realigned(100, 2, 3, 4, 5, 6, 7);
    recurse(20);
    complex_frame(leaf);
    use_libc(scene);
    stepping(0);
  } else {
    atexit(step_through_exit);
  }
}

int main(int count, char** words) {
  stack_top = __libc_stack_end + 8;
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
  write_memory_map();
  run(words[1]);
  return 0;
}
