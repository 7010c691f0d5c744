// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Uprobes, kprobes and tracepoints. The cookie of each is its source.
#pragma once

#include "own_sample.h"

// Each an fw_probe_settings, a type that the skeleton does not know.
const volatile __u64 probe_words[FW_SOURCES] = {};
#define probe_settings ((const volatile struct fw_probe_settings*)probe_words)

// Set by the recorder. The kernel runs a kprobe's or a tracepoint's program in every thread.
__u32 target_kind = FW_LISTED_TARGETS;

// Read by the recorder: events whose weight was negative, or too large to be an amount.
__u64 unweighed[FW_SOURCES] = {};

// By pid. Those that have ended stay until they are pushed out, or their pid is used again.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u8);
} listed_targets SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} target_cgroup SEC(".maps");

struct timed_call {
  __u64 sp;
  __u64 since;  // 0 when it is not sampled
};

// By thread and source: the outermost call that is under way.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 1);
  __type(key, __u64);
  __type(value, struct timed_call);
} timed_calls SEC(".maps");

SEC("tp_btf/sched_process_fork")
int on_fork(__u64* arguments) {
  const __u32 parent = visible_pid((void*)arguments[0]), child = visible_pid((void*)arguments[1]);
  if (parent == child) return 0;
  if (bpf_map_lookup_elem(&listed_targets, &parent)) {
    bpf_map_update_elem(&listed_targets, &child, &(__u8){1}, BPF_ANY);
  } else {
    bpf_map_delete_elem(&listed_targets, &child);
  }
  return 0;
}

static __always_inline int is_target(void) {
  if (target_kind == FW_ALL_TARGETS) return 1;
  if (target_kind == FW_CGROUP_TARGETS) return bpf_current_task_under_cgroup(&target_cgroup, 0) == 1;
  const __u32 pid = visible_pid(bpf_get_current_task_btf());
  return bpf_map_lookup_elem(&listed_targets, &pid) != NULL;
}

static __always_inline __u64 call_key(__u32 source) { return bpf_get_current_pid_tgid() << 32 | source; }

static __always_inline __u64 weight_in(void* context, __u32 source) {
  const volatile struct fw_probe_settings* settings = &probe_settings[source];
  if (!settings->weight_bytes) return 1;
  __u64 word = 0;
  bpf_probe_read_kernel(&word, sizeof word, (void*)(address_of(context) + settings->weight_offset));
  const __u32 unused_bits = (64 - 8 * settings->weight_bytes) & 63;
  word <<= unused_bits;
  // So much is a pointer or an error code. Refusing it also keeps the total from overflowing.
  if (!(settings->is_signed && (__s64)word < 0) && (word >>= unused_bits) < 1ULL << 40) return word;
  count(&unweighed[source]);
  return 0;
}

static __always_inline void sample_probe(void* context, __u64 sp) {
  const __u32 source = bpf_get_attach_cookie(context) & (FW_SOURCES - 1);
  if (probe_settings[source].fires_everywhere && !is_target()) return;
  const int is_timed = probe_settings[source].is_timed;
  const __u64 key = call_key(source);
  if (is_timed) {
    const struct timed_call* outer = bpf_map_lookup_elem(&timed_calls, &key);
    if (outer && sp < outer->sp) return;
  }
  struct fw_header header = {
      .kind = is_timed ? FW_RECORD_ENTERED : FW_RECORD_SAMPLE, .source = source, .time = bpf_ktime_get_ns()};
  header.weight = weight_in(context, source);
  if (header.weight) header.weight *= weigh_event(source, header.time);
  const int sent = header.weight && send_own_sample(context, &header);
  if (is_timed)
    bpf_map_update_elem(&timed_calls, &key, &(struct timed_call){sp, sent ? bpf_ktime_get_ns() : 0}, BPF_ANY);
}

// For kprobes too, as is the next.
SEC("uprobe")
int on_probe(__u64* registers) {
  sample_probe(registers, registers[REGISTER_SP]);
  return 0;
}

SEC("uretprobe")
int on_probe_return(__u64* registers) {
  struct fw_header header = {.kind = FW_RECORD_RETURNED, .time = bpf_ktime_get_ns()};
  header.source = bpf_get_attach_cookie(registers) & (FW_SOURCES - 1);
  const __u64 key = call_key(header.source);
  const struct timed_call* call = bpf_map_lookup_elem(&timed_calls, &key);
  if (!call || registers[REGISTER_SP] < call->sp + CALL_PUSHES_BYTES) return 0;
  header.amount = header.time - call->since;
  if (call->since) send_header(&header);
  bpf_map_delete_elem(&timed_calls, &key);
  return 0;
}

// Returns 1, since 0 would hide the event from other profilers.
SEC("tracepoint")
int on_tracepoint(void* context) {
  sample_probe(context, 0);
  return 1;
}
