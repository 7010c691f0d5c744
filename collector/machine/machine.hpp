#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/metadata.hpp"

// This machine's clock, kernel and CPUs.
namespace flamewright {

// The clock of every sample.
std::int64_t monotonic_now();

// "kernel/perf_event_paranoid"
std::optional<std::int64_t> read_sysctl(std::string_view name);

std::string kernel_release();

// Fills in the host, the kernel and the CPU model.
void describe_machine(Metadata& metadata);

// "0-2,5" -> {0, 1, 2, 5}
std::vector<int> parse_cpu_list(const std::string& text);

std::vector<int> online_cpus();

}  // namespace flamewright
