#pragma once

#include <cstdint>
#include <vector>

#include "collector/machine/processes.hpp"

namespace flamewright {

// The CPU time of some processes and their descendants, as the scheduler counts it. Unlike perf events on
// threads, that includes process exit. It errs low: what nobody waits for is known only as last read.
class SchedulerAccounting {
 public:
  // Time counts from these calls.
  void add_processes(const std::vector<std::int32_t>& pids);
  // A child of ours, whose time is still known once we have waited for it.
  void add_command(std::int32_t pid);

  // The time since the last reading is added to the total if it `counts`.
  void read(bool counts);
  CpuTime total() const { return total_; }

 private:
  CpuTime current() const;

  std::vector<std::int32_t> roots_;
  bool has_command_ = false;
  CpuTime last_;
  CpuTime total_;
};

}  // namespace flamewright
