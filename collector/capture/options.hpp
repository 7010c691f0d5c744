#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/resolve/resolver.hpp"

namespace flamewright {

// Whose threads are sampled. At most one kind is set; with none, Session::add_process() brings them.
struct Targets {
  std::vector<std::int32_t> pids;  // each with all its threads, and the processes that it starts from now on
  std::string name;                // as `pids`, for the processes of this name, also those that start later
  bool children = false;           // with either: also the descendants that are running already
  std::int32_t command_pid = 0;    // a child that has yet to exec, and is sampled from then on
  std::string command_cgroup;      // the directory of a cgroup that holds only that child, if there is one
  std::string cgroup;              // a cgroup's directory, or its path as /proc/PID/cgroup gives it
  bool whole_machine = false;
};

struct HeapOptions {
  std::int64_t interval = 0;  // bytes for each sample; 0 for the default, 1 for every allocation
  std::int64_t channel = -1;  // the HeapChannel of targets that preload the library. Others get probes
  std::string program;        // for probes: the file of a command that has yet to start
};

struct CaptureOptions {
  std::string mode = "cpu";         // one of capture_modes()
  std::int64_t frequency_hz = 499;  // a prime, so as not to keep step with the target's timers
  std::vector<std::string> events;  // of named_events(), or probes. None is cpu-clock
  bool wakers = false;
  HeapOptions heap;
  UnwindMode unwind = UnwindMode::dwarf;
  std::int64_t max_depth = 1024;
  std::int64_t max_stack_kib = 256;  // the most that is copied for one sample
  std::int64_t buffer_mib = 0;       // 0 chooses by the rate and the number of CPUs
  bool without_bpf = false;
  bool without_lines = false;
  bool without_runtimes = false;
  std::vector<RuntimeKind> runtimes;  // in place of the usual ones
  RowDetail detail = RowDetail::per_sample;
  // The longest that Session::wait() sleeps. A process that lives less may be gone before its files are
  // found.
  std::int64_t poll_nanos = 20'000'000;
};

}  // namespace flamewright
