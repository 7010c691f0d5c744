#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/resolve/unwind/registers.hpp"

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
  bool is_executable = true;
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
  bool cut = false;  // the stack goes on, but the copy reached its size limit
};

// What Go's runtime holds of a thread's two stacks. All are 0 for other threads, and the goroutine's while
// the thread has none.
struct GoStacks {
  std::uint64_t system_sp = 0;  // where the system stack resumes
  std::uint64_t goroutine_low = 0;
  std::uint64_t goroutine_high = 0;
  std::uint64_t goroutine_sp = 0;  // this and the rest are as the goroutine last saved them
  std::uint64_t goroutine_pc = 0;
  std::uint64_t goroutine_lr = 0;
};

// Where one thread was. Call chains are innermost first, without perf's PERF_CONTEXT_ entries.
struct SampleEvent {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  // None are set for a thread that has no user side: a kernel thread, or one whose memory is gone.
  Registers registers;
  StackCopy stack;  // from the stack pointer upwards, best with the 128 bytes below it
  // For a handler on an alternate signal stack: the stack of the code that the signal interrupted.
  StackCopy interrupted_stack;
  // For a Go thread: its goroutine's stack while it is on the system stack, and the other way round.
  StackCopy switched_stack;
  GoStacks go;
  // From frame pointers, starting with the instruction pointer. It is the user stack when there is no copy
  // or the mode is fp, and otherwise carries on where the copies end.
  std::span<const std::uint64_t> user_chain;
  std::span<const std::uint64_t> kernel_chain;
  // What the sampler read of a language runtime, and with which of its walkers; 0 for none.
  std::uint32_t runtime_walker = 0;
  std::span<const std::byte> runtime_data;
  std::int64_t time = 0;    // as monotonic_now() gives it. Only when live
  std::string_view marker;  // such as kOffCpuMarker; stands under the thread's name
  std::string_view cgroup;

  // 0 for a thread with no user side. That is also what the registers of io_uring's workers hold.
  std::uint64_t user_address() const {
    if (registers.has(Register::ip)) return registers[Register::ip];
    return user_chain.empty() ? 0 : user_chain.front();
  }
};

}  // namespace flamewright
