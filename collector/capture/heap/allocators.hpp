#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/capture/probes.hpp"

// Where a program's allocator is.
namespace flamewright {

// False for a program that is static, is not glibc's, or has a malloc of its own. True for a script.
bool can_preload_into(const std::string& program);

struct AllocatorSites {
  std::string path;
  std::map<ProbeSite, int> functions;  // each an fw_heap_function
};

// In the program and the libraries of process `pid`. When that is 0: in `program`, if it is given, and in
// this machine's C library, unless the program is static. Throws Error when there is no malloc.
std::vector<AllocatorSites> find_allocators(std::int32_t pid, const std::string& program);

}  // namespace flamewright
