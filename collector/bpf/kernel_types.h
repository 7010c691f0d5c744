// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The few kernel fields that the programs read. libbpf finds their offsets in the running kernel.
#pragma once

#include <linux/types.h>

enum {
  TASK_RUNNING = 0,
  TASK_DEAD = 0x80,
  TASK_NEW = 0x800,
  PF_EXITING = 0x4,
  PF_IO_WORKER = 0x10,
  PF_KTHREAD = 0x200000,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct mm_struct {
  unsigned long start_code;
  unsigned long start_stack;
};

struct thread_struct {
  unsigned long fsbase;  // x86-64
  struct {
    unsigned long tp_value;
  } uw;  // arm64
};

struct task_struct {
  unsigned int __state;
  unsigned int flags;
  int pid;
  void* stack;
  char comm[16];
  struct mm_struct* mm;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  int* clear_child_tid;
  unsigned long sas_ss_sp;
  unsigned long sas_ss_size;
  struct thread_struct thread;
};

struct bpf_iter__task {
  struct task_struct* task;
};

#pragma clang attribute pop
