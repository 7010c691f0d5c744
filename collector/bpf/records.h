// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What the BPF programs send to the recorder.
#pragma once

#include <linux/types.h>

#include "pt_regs.h"

enum {
  FW_PAGE_BYTES = 4096,
  FW_CHAIN_FRAMES = 127,
  FW_CHAIN_BYTES = FW_CHAIN_FRAMES * 8,
  FW_RUNTIME_BYTES = 32 << 10,  // the most that a walker adds to a sample
  FW_WALKER_WORDS = 32,
  FW_SYMBOL_BYTES = 512,
  FW_COMM_BYTES = 16,
  FW_SOURCES = 4,  // the most events in one recording
};

enum fw_record_kind {
  FW_RECORD_SAMPLE,    // an fw_sample
  FW_RECORD_BLOCKED,   // an fw_sample of a thread that is off the CPU. Its weight comes when it wakes
  FW_RECORD_WOKEN,     // an fw_woken
  FW_RECORD_WAKER,     // an fw_sample of what is waking the thread whose tid is the subject
  FW_RECORD_ENTERED,   // an fw_sample at the start of a timed call
  FW_RECORD_RETURNED,  // a header, whose amount is the nanoseconds that the call took
  FW_RECORD_HEAP,      // an fw_sample or a header, by its action. The subject is an address, the amount bytes
};

enum fw_record_flag {
  FW_HAS_REGISTERS = 1,
  FW_PREEMPTED = 2,
  FW_KERNEL_ONLY = 4,
  FW_AFTER_CALL = 8,  // the instruction pointer is a return address
};

// Which sleeping threads a sweep starts to watch.
enum fw_adoption { FW_ADOPT_NONE, FW_ADOPT_LISTED, FW_ADOPT_ALL };

struct fw_header {
  __u16 kind;
  __u16 flags;
  __u16 source;  // its place among the recording's events
  __u16 action;  // an fw_heap_action
  __u32 pid;     // in the recorder's PID namespace, as is tid
  __u32 tid;
  __u64 time;    // CLOCK_MONOTONIC
  __u64 weight;  // how many events, or blocks like this one, it stands for
  __u64 subject;
  __u64 amount;
};

// How the probe of one source fires.
struct fw_probe_settings {
  __u32 weight_offset;  // in the program's context
  __u8 weight_bytes;    // 0 when each event weighs 1
  __u8 is_signed;
  __u8 is_timed;
  __u8 fires_everywhere;  // so the program must pass over what is not a target
};

enum fw_target_kind { FW_LISTED_TARGETS, FW_CGROUP_TARGETS, FW_ALL_TARGETS };

// An allocator's functions, by their parameters.
enum fw_heap_function {
  FW_MALLOC,
  FW_CALLOC,
  FW_REALLOC,
  FW_MEMALIGN,
  FW_POSIX_MEMALIGN,
  FW_FREE,
  FW_MMAP,
  FW_MUNMAP,
  FW_MREMAP,
};

// The stacks that a sample can hold, as SampleEvent describes them.
enum fw_stack_role { FW_OWN_STACK, FW_INTERRUPTED_STACK, FW_SWITCHED_STACK, FW_STACKS };

struct fw_stack {
  __u64 address;
  __u32 bytes;
  __u32 cut;
};

// As GoStacks describes it.
struct fw_go_stacks {
  __u64 system_sp;
  __u64 goroutine_low;
  __u64 goroutine_high;
  __u64 goroutine_sp;
  __u64 goroutine_pc;
  __u64 goroutine_lr;
};

// Followed by the kernel's call chain, the user's, the bytes of each stack, and the runtime data.
struct fw_sample {
  struct fw_header header;
  __u64 registers[FW_REGISTER_WORDS];
  __u32 kernel_chain_bytes;
  __u32 user_chain_bytes;
  __u32 runtime_walker;
  __u32 runtime_bytes;
  struct fw_stack stacks[FW_STACKS];
  struct fw_go_stacks go;
  char comm[FW_COMM_BYTES];  // only when the pid is 0, or with FW_KERNEL_ONLY
};

// A weight of 0 takes the FW_RECORD_BLOCKED back.
struct fw_woken {
  struct fw_header header;
  __u64 since;
  __u64 ready_since;  // when it was woken, if that is not before `since`
};

// A copy of a stack that is under way.
struct fw_copy {
  __u64 at;  // in the thread's memory, as are the next two
  __u64 end;
  __u64 holes_until;
  __u64 read_until;  // the end of the last page that could be read
  __u64 to;          // in the sample's payload
};

// A search for the state of a Go thread. All are addresses in the thread's memory.
struct fw_go_search {
  __u64 candidate;
  __u64 slot;  // from which the candidate came; 0 if no more are to be tried
  __u64 signal_stack;
  __u64 m;  // this and the rest are results
  __u64 goroutine;
  __u64 system_top;
};

// Names a running program. A forked child keeps the name, and an exec changes it.
struct fw_program {
  __u64 start_code;
  __u64 start_stack;
};

// As SamplerSettings describes it.
struct fw_walker_settings {
  __u64 walker;
  __u64 words[FW_WALKER_WORDS];
};

struct fw_runtime_walk {
  __u64 thread_pointer;
  __u64 settings[FW_WALKER_WORDS];
  __u64 state[FW_WALKER_WORDS];
};

// Where a sample is put together. After it comes room for all that follows a sample, and one page more.
struct fw_scratch {
  __u64 busy;
  struct fw_copy copy;
  struct fw_go_search go;
  struct fw_runtime_walk walk;
  struct fw_sample sample;
};
