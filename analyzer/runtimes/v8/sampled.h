// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the V8 walker is given, and what it sends: a v8_stack_top, then a v8_frame for each function.
#pragma once

#include <linux/types.h>

enum { V8_TOP_WORDS = 4 };

struct v8_settings {
  __u32 function_shared;    // an offset in a JSFunction
  __u32 has_trusted_data;   // whether a SharedFunctionInfo starts with two words of data, not one
  __u32 scope_flags_shift;  // 32 where the flags of a ScopeInfo are a small integer
  __u32 scope_locals;       // an offset in a ScopeInfo
  __u32 module_scope;       // the type of ScopeInfo that has one more word before its locals
};

// The words from the stack pointer upwards. Code without a frame has its return address there.
struct v8_stack_top {
  __u64 words[V8_TOP_WORDS];
};

// Tells a function from any other that is put at its address later.
struct v8_identity {
  __u64 shared;  // its SharedFunctionInfo
  __u32 script_id;
  __u32 literal_id;  // its number in the script
  __u32 name_check;
  __u32 file_check;
};

struct v8_frame {
  struct v8_identity function;
  __u64 code;                  // its bytecode, or its baseline code once it has that
  __u32 above_sp;              // where the frame pointer is
  __u32 bytecode_offset : 24;  // from the tagged address of the bytecode; 0 unless it looks interpreted
  __u32 depth : 8;             // in the chain of frame pointers, or one of the values below
};

enum {
  V8_OFF_CHAIN = 254,  // deeper, or found by a search of the stack, and then perhaps no longer in use
  V8_NO_FRAME = 255,   // a function that is perhaps being entered or left
};
