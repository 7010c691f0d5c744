// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Sends the Python frames of a thread. Its state is found in the interpreter's list of threads, which works
// with any C library and while the GIL is released.
#pragma once

#include "analyzer/runtimes/cpython/sampled.h"
#include "runtime_walk.h"

enum {
  CPYTHON_CACHED_THREADS = 4096,
  CPYTHON_OWNED_BY_INTERPRETER = 3,  // from 3.12, this owner and higher ones mark entry frames
  CPYTHON_TAG_BITS = 3,
  CPYTHON_COPIED_CODES = 16384,
  CPYTHON_COPY_ROOM = 8 << 10,  // in a sample. What is left holds the default limit of 1,000 frames
  CPYTHON_LONGEST_COPY = 3 << 10,
};

struct cpython_cached_thread {
  __u64 tid;  // a new thread may have an ended one's thread pointer, but not its id
  __u64 state;
};

// Saves the search of a long list. Threads may overwrite each other's entries, which are checked before use.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, CPYTHON_CACHED_THREADS);
  __type(key, __u32);
  __type(value, struct cpython_cached_thread);
} cpython_threads SEC(".maps");

// The code objects that have been copied lately, each as a hash.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, CPYTHON_COPIED_CODES);
  __type(key, __u32);
  __type(value, __u64);
} cpython_copied SEC(".maps");

// Copied from the last to the first.
enum cpython_part {
  CPYTHON_NO_PART,
  CPYTHON_LINES,
  CPYTHON_FILE,
  CPYTHON_QUALIFIED,
  CPYTHON_NAME,
  CPYTHON_CODE
};

enum cpython_stage { CPYTHON_NOT_STARTED, CPYTHON_FROM_CACHE, CPYTHON_SEARCHING, CPYTHON_FOUND };

struct cpython_walk {
  __u64 stage;
  __u64 interpreter;  // the next to be searched
  __u64 thread;       // the next state to be tried
  __u64 frame;        // the next to be sent
  __u64 c_frame;      // in 3.11, the _PyCFrame of the call that runs it
  __u64 code;         // whose parts are being copied
  __u32 part;
  __u32 frames;      // read so far
  __u64 checkpoint;  // one of them
  __u64 object[CPYTHON_MOST_READ_WORDS];
};
_Static_assert(sizeof(struct cpython_walk) <= FW_WALKER_WORDS * sizeof(__u64),
               "the state must fit the scratch");

// The word at `offset` in the object that was read last, shifted so that a narrower field is its low end.
static __always_inline __u64 cpython_field(const struct cpython_walk* walk, __u64 offset) {
  __u64 index = offset / 8;
  barrier_var(index);
  return index < CPYTHON_MOST_READ_WORDS ? walk->object[index] >> offset % 8 * 8 : 0;
}

static __always_inline long cpython_read(struct task_struct* other, struct cpython_walk* walk, __u64 address,
                                         __u64 bytes) {
  barrier_var(bytes);
  return bytes <= sizeof walk->object ? read_user(other, walk->object, bytes, address) : -1;
}

static __always_inline int cpython_mark(struct fw_scratch* scratch, enum cpython_marker marker, __u64 place) {
  return emit(scratch, &(struct cpython_frame){.place = place, .instruction = marker},
              sizeof(struct cpython_frame));
}

static __always_inline struct cpython_cached_thread* cpython_cache_entry(const struct fw_scratch* scratch) {
  return bpf_map_lookup_elem(&cpython_threads, &(__u32){scratch->sample.header.tid % CPYTHON_CACHED_THREADS});
}

// Starts on the frames of `state` if that is the thread's.
static __always_inline int cpython_enter(struct task_struct* other, struct fw_scratch* scratch, __u64 state) {
  const struct cpython_settings* settings = (void*)scratch->walk.settings;
  struct cpython_walk* walk = (void*)scratch->walk.state;
  if (!is_pthread(user_word(other, state + settings->offsets.thread_id), scratch->walk.thread_pointer))
    return 0;
  walk->checkpoint = walk->frames = 0;
  walk->frame = walk->c_frame = user_word(other, state + settings->offsets.current_frame);
  if (settings->minor == 11 || settings->minor == 12)
    walk->frame = user_word(other, walk->c_frame + (settings->minor == 11 ? 8 : 0));
  return walk->frame != 0;
}

static __always_inline void cpython_start(struct task_struct* other, struct fw_scratch* scratch) {
  const struct cpython_settings* settings = (void*)scratch->walk.settings;
  struct cpython_walk* walk = (void*)scratch->walk.state;
  walk->stage = CPYTHON_FROM_CACHE;
  walk->interpreter = user_word(other, settings->runtime + settings->offsets.interpreters);
  // A thread may have a state in each subinterpreter.
  if (!walk->interpreter || user_word(other, walk->interpreter + settings->offsets.next_interpreter)) return;
  const struct cpython_cached_thread* cached = cpython_cache_entry(scratch);
  if (cached && cached->tid == scratch->sample.header.tid) cpython_enter(other, scratch, cached->state);
}

static __always_inline void cpython_try_thread(struct task_struct* other, struct fw_scratch* scratch) {
  const struct cpython_settings* settings = (void*)scratch->walk.settings;
  struct cpython_walk* walk = (void*)scratch->walk.state;
  const __u64 state = walk->thread;
  walk->thread = user_word(other, state + settings->offsets.next_thread);
  struct cpython_cached_thread* cached = cpython_cache_entry(scratch);
  if (!cpython_enter(other, scratch, state)) return;
  if (cached) *cached = (struct cpython_cached_thread){scratch->sample.header.tid, state};
  walk->stage = CPYTHON_FOUND;
}

// Starts to copy the code object that was just read, the first time that it is seen.
static __always_inline void cpython_start_copy(struct fw_scratch* scratch,
                                               const struct cpython_frame* frame) {
  struct cpython_walk* walk = (void*)scratch->walk.state;
  const __u64 hash = frame->code ^ (frame->cookie + ((__u64)scratch->sample.header.pid << 32));
  __u64* copied = bpf_map_lookup_elem(
      &cpython_copied, &(__u32){(frame->cookie + scratch->sample.header.pid) % CPYTHON_COPIED_CODES});
  if (!copied || *copied == hash || scratch->sample.runtime_bytes > CPYTHON_COPY_ROOM - CPYTHON_LONGEST_COPY)
    return;
  *copied = hash;
  walk->code = frame->code;
  walk->part = CPYTHON_CODE;
}

static __always_inline void cpython_copy_part(struct task_struct* other, struct fw_scratch* scratch) {
  const struct cpython_settings* settings = (void*)scratch->walk.settings;
  const struct cpython_offsets* at = &settings->offsets;
  struct cpython_walk* walk = (void*)scratch->walk.state;
  const __u64 part = walk->part--;
  __u64 address = walk->code, bytes = settings->code_bytes;
  if (part == CPYTHON_LINES) {
    address = cpython_field(walk, at->line_table);
    bytes = at->bytes_data + user_word(other, address + at->bytes_size);
  } else if (part != CPYTHON_CODE) {
    const __u64 field = part == CPYTHON_FILE   ? at->file
                        : part == CPYTHON_NAME ? at->name
                                               : at->qualified_name;
    if (!field) return;
    address = cpython_field(walk, field);
    const __u32 kind = (__u32)user_word(other, address + at->string_state) >> settings->string_kind_shift;
    bytes = cpython_string_data(settings, kind) + user_word(other, address + at->string_length) * (kind & 7);
  }
  const __u32 before = scratch->sample.runtime_bytes;
  const struct cpython_frame marker = {.place = address, .instruction = CPYTHON_COPY, .cookie = bytes};
  if (bytes > CPYTHON_LONGEST_COPY || emit(scratch, &marker, sizeof marker) ||
      emit_user(other, scratch, address, bytes))
    scratch->sample.runtime_bytes = before;
}

static __always_inline int cpython_send_frame(struct task_struct* other, struct fw_scratch* scratch) {
  const struct cpython_settings* settings = (void*)scratch->walk.settings;
  const struct cpython_offsets* at = &settings->offsets;
  struct cpython_walk* walk = (void*)scratch->walk.state;
  const __u64 address = walk->frame;
  walk->frame = 0;
  if (cpython_read(other, walk, address, settings->frame_bytes))
    return cpython_mark(scratch, CPYTHON_BROKEN, 0);
  walk->frame = cpython_field(walk, at->previous);
  // While a call starts, 3.12 can show a stale frame whose links form a cycle. Brent's method finds that.
  if (address == walk->checkpoint) {
    walk->frame = 0;
    scratch->sample.runtime_bytes = 0;
    return cpython_mark(scratch, CPYTHON_BROKEN, 0);
  }
  const __u32 frames = ++walk->frames;
  if ((frames & (frames - 1)) == 0) walk->checkpoint = address;
  const __u64 owner = cpython_field(walk, at->owner);
  if (settings->minor >= 12 && (__u8)owner >= CPYTHON_OWNED_BY_INTERPRETER)
    return scratch->sample.runtime_bytes ? cpython_mark(scratch, CPYTHON_ENTRY, address) : 0;

  struct cpython_frame frame = {.code = cpython_field(walk, at->code) & ~(__u64)CPYTHON_TAG_BITS,
                                .place = owner};
  __u64 bytecode = settings->minor >= 11 ? frame.code + at->bytecode : 0;
  const __u32 copy = at->bytecode_index ? cpython_field(walk, at->bytecode_index) : 0;
  if (copy)
    bytecode = user_word(other, user_word(other, frame.code + at->bytecode_copies) + 8 + 8 * (__u64)copy);
  frame.instruction = (cpython_field(walk, at->instruction) - bytecode) << (settings->minor == 10);
  if (cpython_read(other, walk, frame.code, settings->code_bytes)) {
    walk->frame = 0;
    return cpython_mark(scratch, CPYTHON_BROKEN, 0);
  }
  frame.cookie = cpython_cookie(
      user_word(other, cpython_field(walk, at->name) + at->string_length + 8), cpython_field(walk, at->file),
      cpython_field(walk, at->line_table), cpython_field(walk, at->first_line),
      settings->minor >= 12 ? cpython_field(walk, at->first_line + CPYTHON_VERSION_AFTER_LINE) : 0);
  if (emit(scratch, &frame, sizeof frame)) return 1;
  cpython_start_copy(scratch, &frame);
  if (settings->minor != 11 || !(__u8)owner) return 0;
  const __u64 c_frame = walk->c_frame;
  walk->c_frame = user_word(other, c_frame + 16);
  return cpython_mark(scratch, CPYTHON_ENTRY, c_frame);
}

static __always_inline int cpython_step(struct task_struct* other, struct fw_scratch* scratch) {
  const struct cpython_settings* settings = (void*)scratch->walk.settings;
  struct cpython_walk* walk = (void*)scratch->walk.state;
  if (walk->part != CPYTHON_NO_PART) {
    cpython_copy_part(other, scratch);
    return 0;
  }
  if (walk->frame) return cpython_send_frame(other, scratch);
  if (walk->stage == CPYTHON_NOT_STARTED) {
    cpython_start(other, scratch);
    return 0;
  }
  // A thread has one state with frames in an interpreter. A cached state without any may have been freed.
  if (walk->stage != CPYTHON_SEARCHING && scratch->sample.runtime_bytes) {
    walk->thread = 0;
    if (walk->stage == CPYTHON_FROM_CACHE) walk->interpreter = 0;
  }
  walk->stage = CPYTHON_SEARCHING;
  if (walk->thread) {
    cpython_try_thread(other, scratch);
    return 0;
  }
  if (!walk->interpreter) {
    cpython_mark(scratch, CPYTHON_END, 0);
    return 1;
  }
  walk->thread = user_word(other, walk->interpreter + settings->offsets.threads);
  walk->interpreter = user_word(other, walk->interpreter + settings->offsets.next_interpreter);
  return 0;
}
