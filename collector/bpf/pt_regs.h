// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The places of registers in the kernel's struct pt_regs, in words.
#pragma once

#if defined(__x86_64__)
enum {
  REGISTER_GO_G = 1,  // r14
  REGISTER_FP = 4,
  REGISTER_ARGUMENT_5 = 8,
  REGISTER_ARGUMENT_4 = 9,
  REGISTER_RESULT = 10,
  REGISTER_ARGUMENT_3 = 11,
  REGISTER_ARGUMENT_2 = 12,
  REGISTER_ARGUMENT_1 = 13,
  REGISTER_ARGUMENT_0 = 14,
  REGISTER_SYSTEM_CALL = 15,
  REGISTER_CS = 17,
  REGISTER_SP = 19,
  FW_CONTEXT_WORDS = 21,  // those that a program on a perf event is given
  FW_REGISTER_WORDS = 21,
};
#elif defined(__aarch64__)
enum {
  REGISTER_RESULT = 0,
  REGISTER_ARGUMENT_0 = 0,
  REGISTER_ARGUMENT_1 = 1,
  REGISTER_ARGUMENT_2 = 2,
  REGISTER_ARGUMENT_3 = 3,
  REGISTER_ARGUMENT_4 = 4,
  REGISTER_ARGUMENT_5 = 5,
  REGISTER_GO_G = 28,
  REGISTER_FP = 29,
  REGISTER_SP = 31,
  REGISTER_PSTATE = 33,
  REGISTER_SYSTEM_CALL = 35,
  FW_CONTEXT_WORDS = 34,
  FW_REGISTER_WORDS = 36,
};
#else
#error "The recorder is for x86-64 and arm64. Configure with -DFLAMEWRIGHT_COLLECTOR=OFF."
#endif
