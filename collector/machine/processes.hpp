#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the kernel says of processes. Each answer is empty, or 0, for one that is gone.
namespace flamewright {

// False when /proc is missing, or shows another PID namespace than ours.
bool proc_is_ours();

std::vector<std::int32_t> all_processes();

// `root`, then its living descendants.
std::vector<std::int32_t> process_tree(std::int32_t root);

std::vector<std::int32_t> threads_of(std::int32_t pid);
std::int32_t process_of(std::int32_t tid);

// As much of its name as the kernel keeps.
std::string short_name_of(std::int32_t pid);
std::string command_line_of(std::int32_t pid);

// Where a thread may run; 0 is this one.
std::vector<int> cpus_of(std::int32_t tid);

}  // namespace flamewright
