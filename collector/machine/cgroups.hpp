#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A cgroup's `name` is its directory, or its path as /proc/PID/cgroup gives it.
namespace flamewright {

// The path. Empty for the root cgroup, and for a process that is gone.
std::string cgroup_of(std::int32_t pid);

// These throw Error when there is no such cgroup.
std::string cgroup_directory(const std::string& name);
std::string cgroup_path(const std::string& name);

// Tells a cgroup from an earlier one of the same name. 0 when there is none.
std::uint64_t cgroup_id(const std::string& name);

// Those in the cgroups below it too.
std::vector<std::int32_t> processes_in_cgroup(const std::string& directory);

}  // namespace flamewright
