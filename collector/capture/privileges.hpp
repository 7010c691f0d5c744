#pragma once

#include <string>
#include <string_view>

#include "analyzer/base/error.hpp"

// What this process may do, and the words for what it may not.
namespace flamewright {

// By number, such as CAP_BPF. CAP_SYS_ADMIN counts as CAP_BPF and CAP_PERFMON, as it does for the kernel.
bool has_capability(int capability);

// "CAP_BPF and CAP_PERFMON", or those of them that this process lacks; empty when it has both.
std::string missing_capabilities();

// The sentence that tells how to get both.
std::string capability_remedy();

// For a perf_event_open() that failed with `code`. `beyond_own` is for a cgroup or the whole machine.
Error perf_refusal(int code, const std::string& where, bool beyond_own);

}  // namespace flamewright
