// A library whose functions say where they are: each returns an address inside itself.
#include <stdlib.h>

__attribute__((noipa)) static void* caller(void) { return (char*)__builtin_return_address(0) - 1; }

static inline __attribute__((always_inline)) void* inner_inline(void) {
  return caller();  // innermost line
}

static inline __attribute__((always_inline)) void* outer_inline(void) {
  return inner_inline();  // middle line
}

void* with_inlines(void) {
  return outer_inline();  // outermost line
}

void* before_hidden(void) { return caller(); }
__attribute__((noipa)) static void* HIDDEN_NAME(void) { return caller(); }
void* into_hidden(void) { return HIDDEN_NAME(); }

void* __internal_alias(void) { return caller(); }
void* public_alias(void) __attribute__((weak, alias("__internal_alias")));

void* cpp_name(void) __asm__("_ZN5shape3BoxIiE4areaEv");
void* cpp_name(void) { return caller(); }
