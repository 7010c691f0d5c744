// SPDX-License-Identifier: MIT OR GPL-2.0-only
// libbpf's headers, which need the kernel's before them.
#pragma once

// clang-format off
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
// clang-format on
