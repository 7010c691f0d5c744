#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/owned_cgroup.hpp"
#include "analyzer/measure/shell_command.hpp"

namespace flamewright {

using Clock = std::chrono::steady_clock;

// A process that starts one shell command after another, and reaps all its descendants. It outlives this
// process, however that ends, and then thaws and ends them and removes their cgroup. Make it before any
// thread.
//
// Each run is prepare(), release(), wait_for_exit() and reap(), in that order; reap() may come early.
class Supervisor {
 public:
  struct Exit {
    int status = 0;  // as a shell reports it
    Clock::time_point time;
  };

  struct Remains {
    std::int64_t cpu_time = 0;     // of the processes that were waited for, since release()
    std::int64_t peak_memory = 0;  // of the largest of them
    bool stragglers = false;       // some outlived the command, and were ended
  };

  // Standard input and output are /dev/null, and standard error is `errors`. `cgroup` may be null.
  // `environment` has NAME=VALUE pairs to add.
  Supervisor(std::vector<std::string> environment, int errors, std::unique_ptr<OwnedCgroup>& cgroup);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  pid_t pid() const { return pid_; }

  // Starts the shell and returns its pid, once it has loaded and waits to run the command. It leads a process
  // group.
  pid_t prepare(const ShellCommand& command) const;
  void release() const;
  // Empty when the shell still runs at `deadline`, or when a signal ended the wait.
  std::optional<Exit> wait_for_exit(Clock::time_point deadline) const;
  // Ends whatever is left of the run.
  Remains reap() const;

 private:
  UniqueFd line_;
  pid_t pid_ = -1;
};

}  // namespace flamewright
