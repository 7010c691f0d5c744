#pragma once

#include <csignal>

#include "collector/experiment/measure/server.hpp"

namespace flamewright::lab {

// The plan's load command at work on a server.
class Load {
 public:
  // `duration` fills in {seconds}.
  Load(Server& server, std::int64_t duration);

  pid_t pid() const { return job_->pid(); }
  void pause() const { job_->signal(SIGSTOP); }
  void resume() const { job_->signal(SIGCONT); }

  // Whether it ends within that time. Throws Error when it is long overdue.
  bool ends_within(double seconds);
  // What it printed, after it ran for `seconds`. `requests` is 0 when the server is to count them. Throws
  // Error when it or the server failed.
  tuning::Run report(double seconds);

 private:
  Server& server_;
  const Strings command_;
  const double deadline_;
  const std::unique_ptr<Job> job_;
  std::optional<int> status_;
};

}  // namespace flamewright::lab
