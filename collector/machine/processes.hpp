#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/base/process_tree.hpp"

// What the kernel says of processes. Each answer is empty, or 0, for one that is gone.
namespace flamewright {

// False when /proc is missing, or shows another PID namespace than ours.
bool proc_is_ours();

std::vector<std::int32_t> all_processes();

std::int32_t process_of(std::int32_t tid);

// As much of its name as the kernel keeps.
std::string short_name_of(std::int32_t pid);
std::string command_line_of(std::int32_t pid);

// False for a zombie too.
bool is_running(std::int32_t pid);

// In nanoseconds, to the clock tick.
struct CpuTime {
  std::int64_t user = 0;
  std::int64_t system = 0;
};
// Of all its threads, living or not, and of the children that it has waited for.
CpuTime cpu_time_of(std::int32_t pid);

// Where a thread may run; 0 is this one.
std::vector<int> cpus_of(std::int32_t tid);

}  // namespace flamewright
