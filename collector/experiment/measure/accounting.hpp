#pragma once

#include <sys/types.h>

#include <map>
#include <set>
#include <vector>

#include "analyzer/tuning/results.hpp"

// The kernel's own account of who used the CPUs.
namespace flamewright::lab {

double steady_seconds();

inline double to_seconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

// What a process and its descendants have used so far.
struct TreeReading {
  explicit TreeReading(pid_t root = 0);

  double time = steady_seconds();
  double cpu_seconds = 0;                    // with that of ended threads, and of children waited for
  std::map<pid_t, double> runnable_seconds;  // by thread: on a CPU or queued for one
  std::set<int> cpus;                        // where threads that did real work may run
};

tuning::Usage usage_between(const TreeReading& before, const TreeReading& after);

// How many TCP connections to `port` are established, in the network namespace of the process.
std::int64_t connections_to(int port, pid_t process);

struct MachineReading {
  MachineReading();

  double time = steady_seconds();
  int cpus = 0;
  double idle_seconds = 0;
  double lab_seconds = 0;  // of this process and the children that it has waited for
};

}  // namespace flamewright::lab
