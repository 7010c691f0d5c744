// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Reads which function each JavaScript frame runs, before V8's collector can move it. The recorder finds the
// frames themselves, and looks each up by its address.
#pragma once

#include "runtime_walk.h"
// After runtime_walk.h, whose read_user() it calls.
#include "analyzer/runtimes/v8/identity.h"

// The words of a frame. The last is the one that the frame pointer points at.
enum {
  V8_OUTER_EXIT_FRAME = 0,  // in an entry frame; 0 when no JavaScript lies further out
  V8_BYTECODE_OFFSET = 3,
  V8_BYTECODE,
  V8_ARGUMENT_COUNT,
  V8_FUNCTION,
  V8_CONTEXT_OR_TYPE,
  V8_CALLER,
  V8_FRAME_WORDS,
};

enum {
  V8_ENTRY_FRAME_TYPE = 2,
  V8_MOST_ARGUMENTS = 1 << 20,
  V8_MOST_BYTECODE = 1 << 24,
  V8_LARGEST_FRAME = 1 << 20,
  V8_LARGEST_STACK = 1 << 30,
  V8_WORDS_SEARCHED_AT_ONCE = 32,
};

enum { V8_REGISTER_R12 = 3, V8_REGISTER_R9 = 8, V8_REGISTER_DI = 14 };

enum v8_phase { V8_START, V8_FOLLOW_CHAIN, V8_SEARCH };

struct v8_walk {
  __u64 phase;
  __u64 function;       // to be identified next, or 0
  __u64 next_function;  // and after it
  __u64 lacks_name;
  __u64 identified;  // the function that `frame` describes
  __u64 fp;
  __u64 depth;
  __u64 searched;   // no frame that has yet to be read lies under this address
  __u64 in_script;  // whether a JavaScript frame was met since the last entry frame
  struct v8_frame frame;
  struct v8_function_parts parts;
  __u64 words[V8_FRAME_WORDS];
};
_Static_assert(sizeof(struct v8_walk) <= FW_WALKER_WORDS * sizeof(__u64), "the state must fit the scratch");

static __always_inline int v8_is_link(__u64 fp, __u64 caller) { return caller - fp - 1 < V8_LARGEST_FRAME; }

// A function has no frame yet in its prologue, where it is in rdi. In its epilogue it has none any more, but
// the frame's words are still there, just under the stack pointer.
static __always_inline int v8_start(struct task_struct* other, struct fw_scratch* scratch,
                                    struct v8_walk* walk) {
  const __u64* registers = scratch->sample.registers;
  const __u64 sp = registers[REGISTER_SP], bp = registers[REGISTER_FP];
  read_user(other, walk->words, 3 * sizeof(__u64) + sizeof(struct v8_stack_top), sp - 3 * sizeof(__u64));
  walk->function = registers[V8_REGISTER_DI];
  walk->next_function = bp == sp ? walk->words[1] : walk->words[2] == bp ? walk->words[0] : 0;
  walk->frame.depth = V8_NO_FRAME;
  walk->fp = bp;
  walk->searched = sp;
  walk->phase = V8_FOLLOW_CHAIN;
  return emit(scratch, &walk->words[3], sizeof(struct v8_stack_top));
}

// Reads the frame at walk->fp, and has its function identified if it looks like one of JavaScript.
static __always_inline void v8_read_frame(struct task_struct* other, struct fw_scratch* scratch,
                                          struct v8_walk* walk, __u64 depth) {
  const __u64 *registers = scratch->sample.registers, *words = walk->words;
  const __u64 above_sp = walk->fp - registers[REGISTER_SP];
  read_user(other, walk->words, sizeof walk->words, walk->fp - V8_CALLER * sizeof(__u64));
  if (above_sp < (V8_CALLER - V8_ARGUMENT_COUNT) * sizeof(__u64) ||
      !v8_is_object(words[V8_CONTEXT_OR_TYPE]) || !v8_is_object(words[V8_FUNCTION]) ||
      words[V8_ARGUMENT_COUNT] >= V8_MOST_ARGUMENTS)
    return;
  __u64 offset = 0;
  if (above_sp >= (V8_CALLER - V8_BYTECODE_OFFSET) * sizeof(__u64) && v8_is_object(words[V8_BYTECODE]) &&
      (__u32)words[V8_BYTECODE_OFFSET] == 0) {
    // Bytecode handlers keep the offset in a register, and store it only before a call.
    const int is_in_handler = depth == 0 && registers[V8_REGISTER_R12] == words[V8_BYTECODE] &&
                              registers[V8_REGISTER_R9] - 1 < V8_MOST_BYTECODE;
    offset = is_in_handler ? registers[V8_REGISTER_R9] : words[V8_BYTECODE_OFFSET] >> 32;
  }
  walk->function = words[V8_FUNCTION];
  walk->frame.above_sp = above_sp;
  walk->frame.bytecode_offset = offset < V8_MOST_BYTECODE ? offset : 0;
  walk->frame.depth = depth < V8_OFF_CHAIN ? depth : V8_OFF_CHAIN;
  walk->in_script = 1;
}

static __always_inline int v8_follow_chain(struct task_struct* other, struct fw_scratch* scratch,
                                           struct v8_walk* walk) {
  walk->phase = V8_SEARCH;
  if (walk->fp % sizeof(__u64) || walk->fp - walk->searched > V8_LARGEST_STACK) return 0;
  v8_read_frame(other, scratch, walk, walk->depth++);
  if (walk->words[V8_CONTEXT_OR_TYPE] == V8_ENTRY_FRAME_TYPE && walk->in_script) {
    if (!walk->words[V8_OUTER_EXIT_FRAME]) return 1;
    walk->in_script = 0;
  }
  if (!v8_is_link(walk->fp, walk->words[V8_CALLER])) return 0;
  walk->searched = walk->fp + sizeof(__u64);
  walk->fp = walk->words[V8_CALLER];
  walk->phase = V8_FOLLOW_CHAIN;
  return 0;
}

// The C library, libuv and OpenSSL may keep no frame pointers. The rest of the stack's copy is then searched.
static __always_inline int v8_search(struct task_struct* other, struct fw_scratch* scratch,
                                     struct v8_walk* walk) {
  enum { BEFORE = V8_CALLER - V8_FUNCTION, BYTES = (BEFORE + V8_WORDS_SEARCHED_AT_ONCE) * sizeof(__u64) };
  const struct fw_sample* sample = &scratch->sample;
  const __u64 start = walk->searched, bytes = sample->stacks[FW_OWN_STACK].bytes;
  const __u64 in_copy = start - BEFORE * sizeof(__u64) - sample->stacks[FW_OWN_STACK].address;
  if (in_copy > bytes || in_copy + BYTES > bytes) return 1;
  __u64 offset = in_copy + sample->kernel_chain_bytes + sample->user_chain_bytes;
  barrier_var(offset);
  if (offset > payload_limit()) return 1;
  const __u64* words = (void*)(scratch + 1) + offset;
  walk->fp = 0;
  walk->searched = start + V8_WORDS_SEARCHED_AT_ONCE * sizeof(__u64);
#pragma unroll
  for (int index = 0; index < V8_WORDS_SEARCHED_AT_ONCE; ++index) {
    if ((words[index] & words[index + 1] & 1) && v8_is_link(start, words[index + BEFORE])) {
      walk->fp = start + index * sizeof(__u64);
      break;
    }
  }
  const __u64 found = *(volatile __u64*)&walk->fp;
  if (!found) return 0;
  walk->searched = found + sizeof(__u64);
  v8_read_frame(other, scratch, walk, V8_OFF_CHAIN);
  return 0;
}

static __always_inline int v8_step(struct task_struct* other, struct fw_scratch* scratch) {
  const struct v8_settings* settings = (void*)scratch->walk.settings;
  struct v8_walk* walk = (void*)scratch->walk.state;
  if (walk->lacks_name) {
    walk->lacks_name = 0;
    v8_identify_name(other, settings, &walk->frame.function, &walk->parts);
    walk->frame.code = walk->parts.code;
    return emit(scratch, &walk->frame, sizeof walk->frame);
  }
  const __u64 function = walk->function;
  if (function || walk->next_function) {
    walk->function = walk->next_function;
    walk->next_function = 0;
    if (!v8_is_object(function)) return 0;
    if (function == walk->identified) return emit(scratch, &walk->frame, sizeof walk->frame);
    walk->frame.function.shared = user_word(other, function - 1 + settings->function_shared);
    walk->lacks_name = v8_identify_script(other, settings, &walk->frame.function, &walk->parts);
    walk->identified = walk->lacks_name ? function : 0;
    return 0;
  }
  if (walk->phase == V8_START) return v8_start(other, scratch, walk);
  return walk->phase == V8_FOLLOW_CHAIN ? v8_follow_chain(other, scratch, walk)
                                        : v8_search(other, scratch, walk);
}
