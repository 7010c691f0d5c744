// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Bounds the cost of frequent events: one in `n` is taken, at random, and weighs `n`. As `n` depends only on
// earlier events, the weights are unbiased.
#pragma once

#include "send_sample.h"

const volatile __u64 window_nanos = 1;
const volatile __u32 cpu_budget = 0;  // samples in a window; 0 takes every event

__u64 thinned = 0;  // samples that stand for several events
__u64 skipped = 0;  // periods whose weight went to other samples, because the ring was filling

struct event_rate {
  __u64 window_start;
  __u32 current;
  __u32 previous;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, FW_SOURCES);
  __type(key, __u32);
  __type(value, struct event_rate);
} cpu_rates SEC(".maps");

static __always_inline __u32 one_in(__u32 n) { return n == 1 || bpf_get_prandom_u32() % n == 0 ? n : 0; }

// Counts an event. Returns its weight, or 0 to pass it over.
static __always_inline __u32 thin(struct event_rate* rate, __u64 now, __u32 budget) {
  const __u64 age = now - rate->window_start;
  if (age >= window_nanos) {
    rate->previous = age < 2 * window_nanos ? rate->current : 0;
    rate->current = 0;
    rate->window_start = now;
  }
  const __u32 recent = rate->current > rate->previous ? rate->current : rate->previous;
  ++rate->current;
  return one_in(1 + recent / budget);
}

// The same for all of a source's events on this CPU, and more so as the ring fills.
static __always_inline __u64 thin_on_cpu(__u32 source, __u64 now) {
  struct event_rate* rate = bpf_map_lookup_elem(&cpu_rates, &source);
  if (!rate || !cpu_budget) return 1;
  const __u64 weight = thin(rate, now, cpu_budget);
  if (!weight) return 0;
  const __u64 fill = ring_fill();
  return fill < 8 ? weight : weight * one_in(1 << (fill < 16 ? fill - 7 : 8));
}

// For an event that is sampled at a rate. Deep stacks fill the ring fastest, so without this they would be
// lost most. At most one in 16, so that a long stall is counted as lost and not put on a few samples.
static __always_inline __u64 thin_when_behind(void) {
  const __u64 fill = ring_fill();
  return fill < 8 || fill >= 16 ? 1 : one_in(1 << (fill / 2 - 3));
}
