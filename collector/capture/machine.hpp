#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/facts.hpp"

// What /proc and /sys say of this machine and its processes.
namespace flamewright {

// The clock of every sample.
std::int64_t monotonic_now();

// The text of a file in /proc or /sys, without its last newline. Empty when it can't be read.
std::string read_kernel_file(const std::string& path);

// "kernel/perf_event_paranoid"
std::optional<std::int64_t> read_sysctl(std::string_view name);

std::vector<int> online_cpus();

// Fills in the host, the kernel and the CPU model.
void describe_machine(RunFacts& facts);

// False when /proc is missing, or shows another PID namespace than ours.
bool proc_is_ours();

// Each is empty for a process that is gone.
std::vector<std::int32_t> threads_of(std::int32_t pid);
std::string command_line_of(std::int32_t pid);
std::string cgroup_of(std::int32_t pid);

// The process that a thread belongs to, or 0.
std::int32_t process_of(std::int32_t tid);

// The folder of a cgroup that is named by its folder, or as /proc/PID/cgroup names it. Throws Error.
std::string find_cgroup(const std::string& name);

// Those in the cgroups below it too.
std::vector<std::int32_t> processes_in_cgroup(const std::string& folder);

}  // namespace flamewright
