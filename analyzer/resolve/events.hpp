#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// What a sampler or a perf.data file says happened. Views need last only for the call that takes them.
namespace flamewright {

// Executable memory appeared in a process, replacing whatever was there.
struct MappingEvent {
  std::int32_t pid = 0;
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  std::uint64_t file_offset = 0;
  std::string path;      // as the process sees it; "[vdso]"; "//anon" or empty for anonymous memory
  std::string build_id;  // lower-case hex; empty when the kernel gave none
  std::uint64_t inode = 0;
};

// A new thread when pid == parent_pid, else a new process with a copy of its parent's mappings.
struct ForkEvent {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int32_t parent_pid = 0;
  std::int32_t parent_tid = 0;
};

// A thread got a name. After an exec, the process's old mappings are gone too.
struct NameEvent {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::string name;
  bool exec = false;
};

struct ExitEvent {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
};

// Bytes of a thread's stack, and where they were.
struct StackCopy {
  std::uint64_t address = 0;
  std::span<const std::byte> bytes;
};

}  // namespace flamewright
