#pragma once

#include <vector>

#include "analyzer/measure/supervisor.hpp"

namespace flamewright {

// A command's threads at one moment.
struct ThreadStates {
  std::size_t runnable = 0;  // counted up to two
  std::size_t all = 0;
  // When they are few: how long each has waited for a CPU since it started, in nanoseconds.
  std::vector<std::pair<pid_t, std::int64_t>> run_delays;
};

// One side's command, whose whole process tree can be paused: by a cgroup of its own where one can be made,
// and by signals elsewhere. Make it before any thread.
class MeasuredCommand {
 public:
  explicit MeasuredCommand(const std::vector<std::string>& environment);
  MeasuredCommand(const MeasuredCommand&) = delete;
  MeasuredCommand& operator=(const MeasuredCommand&) = delete;
  ~MeasuredCommand();

  const std::string& text() const { return text_; }            // of the latest run
  const OwnedCgroup* cgroup() const { return cgroup_.get(); }  // may be null
  const Supervisor& supervisor() const { return *supervisor_; }
  pid_t shell() const { return shell_; }

  // Leaves a new run paused just before its command, so that the shell's start is not measured. With a `cpu`,
  // the run stays on that one.
  void prepare(const ShellCommand& command, std::optional<int> cpu = {});
  void resume() const;
  // Returns when no thread runs any more. One that is in a long system call, or exiting, takes a while.
  void pause() const;
  ThreadStates observe() const;
  // Of this run so far, to within a tick of the kernel's. Empty without a cgroup.
  std::optional<std::int64_t> cpu_time() const;
  // Ends whatever is left of the run.
  Supervisor::Remains finish() const;

  // The end of what the last run wrote to standard error.
  std::string last_errors() const;

 private:
  void signal_tree(int signal) const;

  std::string text_;
  UniqueFd errors_;
  std::unique_ptr<OwnedCgroup> cgroup_;
  std::optional<Supervisor> supervisor_;
  pid_t shell_ = 0;
  std::int64_t cpu_time_before_ = 0;
};

}  // namespace flamewright
