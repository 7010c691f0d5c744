// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the sampler's CPython walker is given, and what it sends.
#pragma once

#include <linux/types.h>

// Of fields in CPython's structures. 0 where a version lacks the field and the comment says that one may.
struct cpython_offsets {
  __u16 interpreters;  // in _PyRuntime
  __u16 next_interpreter;
  __u16 threads;
  __u16 next_thread;  // in a thread state
  __u16 thread_id;
  __u16 current_frame;  // in 3.11 and 3.12, of the _PyCFrame that holds it
  __u16 previous;       // in a frame
  __u16 code;
  __u16 instruction;
  __u16 owner;  // f_globals up to 3.10, and is_entry in 3.11
  __u16 file;   // in a code object
  __u16 name;
  __u16 qualified_name;  // may be lacking
  __u16 line_table;
  __u16 first_line;
  __u16 bytecode;  // may be lacking
  __u16 type;      // in any object
  __u16 type_name;
  __u16 bytes_size;
  __u16 bytes_data;
  __u16 string_state;
  __u16 string_length;  // the hash is the next word
  __u16 ascii_data;
  __u16 bytecode_index;   // in a frame. Only free-threaded builds from 3.14 have this and the next
  __u16 bytecode_copies;  // in a code object
};

struct cpython_settings {
  __u64 runtime;  // the address of _PyRuntime
  __u16 minor;    // of the version
  __u16 frame_bytes;
  __u16 code_bytes;
  __u16 string_kind_shift;  // where a string's state has its three bits of width, then `compact` and `ascii`
  struct cpython_offsets offsets;
};

enum {
  CPYTHON_MOST_READ_WORDS = 22,     // of a frame or a code object
  CPYTHON_VERSION_AFTER_LINE = 24,  // from 3.12, co_version's distance from co_firstlineno
};

enum cpython_marker {
  CPYTHON_ENTRY,   // the frames before it ran in one call of the evaluation loop
  CPYTHON_BROKEN,  // their callers could not be read
  CPYTHON_COPY,    // `cookie` bytes from `place` follow, padded to 8: code may be freed before it is read
  CPYTHON_END,     // all of the thread's frames were sent
};

// Frames come innermost first. With no code it is a marker, whose kind is in `instruction`.
struct cpython_frame {
  __u64 code;
  // For an entry: an address in the native frame of that call. For a frame up to 3.10: its globals.
  __u64 place;
  __s32 instruction;  // in bytes from the start of the bytecode; negative before the first
  __u32 cookie;
};

// Tells a code object from a later one at the same address. `version` is 0 before 3.12.
static inline __u32 cpython_cookie(__u64 name_hash, __u64 file, __u64 line_table, __u32 first_line,
                                   __u32 version) {
  const __u64 odd = 0x9E3779B97F4A7C15;
  const __u64 mixed =
      ((name_hash * odd + file) * odd + line_table) * odd + ((__u64)version << 32 | first_line);
  return (mixed ^ mixed >> 32) * odd >> 32;
}

// Where in a compact string its characters are. `kind` is its state, shifted by `string_kind_shift`.
static inline __u64 cpython_string_data(const struct cpython_settings* settings, __u32 kind) {
  // One that is not ASCII also has utf8_length and utf8, and before 3.12 wstr_length.
  return settings->offsets.ascii_data + (kind & 16 ? 0 : settings->minor < 12 ? 24 : 16);
}
