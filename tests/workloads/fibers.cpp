// Works on three kinds of fiber, each under a buffer that is mostly never touched.
#include <sys/mman.h>
#include <ucontext.h>

#include <boost/context/fiber.hpp>
#include <csetjmp>

#include "workload.h"

#ifdef __aarch64__
#define START_ON_BARE_STACK "mov sp, %0; mov x30, #0; b on_bare_stack"
#else
#define START_ON_BARE_STACK "mov %0, %%rsp; push $0; jmp on_bare_stack"
#endif

namespace {

constexpr std::size_t kStackBytes = 128 << 10;

char* new_stack() {
  return static_cast<char*>(
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

std::jmp_buf back_in_main;

}  // namespace

extern "C" {

FRAME void fiber_work() {
  volatile char buffer[20 << 10];
  buffer[0] = 0;
  spin(80);
  buffer[1] = buffer[0];
}

FRAME void on_ucontext() { fiber_work(); }
FRAME void on_boost() { fiber_work(); }

FRAME void on_bare_stack() {
  fiber_work();
  std::longjmp(back_in_main, 1);
}
}

int main() {
  ucontext_t outer;
  ucontext_t inner;
  getcontext(&inner);
  inner.uc_stack = {.ss_sp = new_stack(), .ss_flags = 0, .ss_size = kStackBytes};
  inner.uc_link = &outer;
  makecontext(&inner, on_ucontext, 0);
  swapcontext(&outer, &inner);

  boost::context::fiber([](boost::context::fiber&& caller) {
    on_boost();
    return std::move(caller);
  }).resume();

  // As libco and Ruby start a fiber: with a return address of 0.
  if (setjmp(back_in_main) == 0)
    __asm__ volatile(START_ON_BARE_STACK : : "r"(new_stack() + kStackBytes) : "memory");
}
