// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The programs. Which threads they see is decided by the perf events that they are attached to.

#include "blocks.h"
#include "heap.h"
#include "probes.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

// Returns 0, so that the kernel writes no sample of its own.
static __always_inline int sample_counter(struct event_context* context, __u32 source) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (!task->pid && !is_on_interrupt_stack(task, context->registers[REGISTER_SP])) return 0;  // it idles
  struct fw_header header = {.kind = FW_RECORD_SAMPLE, .source = source, .time = bpf_ktime_get_ns()};
  header.weight = context->sample_period * weigh_event(source, header.time);
  if (header.weight) send_own_sample(context, &header);
  return 0;
}

// One for each source, since an inherited perf event has its parent's program but not its cookie.
#define ON_COUNTER(source)                                                   \
  SEC("perf_event") int on_counter_##source(struct event_context* context) { \
    return sample_counter(context, source);                                  \
  }
ON_COUNTER(0)
ON_COUNTER(1)
ON_COUNTER(2)
ON_COUNTER(3)

// Run by the recorder, for kernel addresses that its table of symbols lacks.
char symbol[FW_SYMBOL_BYTES] = {};

SEC("raw_tp")
int name_address(__u64* arguments) {
  static const char format[] = "%ps";
  __u64 address = arguments[0];
  bpf_snprintf(symbol, sizeof symbol, format, &address, sizeof address);
  return 0;
}
