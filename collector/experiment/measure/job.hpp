#pragma once

#include <exception>
#include <optional>
#include <string>

#include "analyzer/base/error.hpp"
#include "analyzer/base/subprocess.hpp"
#include "collector/experiment/conditions/guardian.hpp"

namespace flamewright::lab {

// Thrown by any wait once Ctrl-C, SIGTERM or SIGHUP has come.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// A failure that no setting of the server is to blame for, so that trying others is of no use.
class CannotMeasure : public Error {
 public:
  using Error::Error;
};

void catch_interruptions();
void throw_if_interrupted();

// A program of the plan, in a process group of its own, with all that it prints in a file.
class Job {
 public:
  Job(const Strings& command, std::string log, const std::function<int()>& prepare, const Guardian& guardian);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  // Asks the group to end, and then kills what is left of it.
  ~Job();

  pid_t pid() const { return process_->pid(); }
  void signal(int number) const { process_->signal(number); }
  // The exit status, if it ends within that time.
  std::optional<int> wait_for(std::chrono::milliseconds timeout);
  // Its end, when it is long.
  std::string output() const;
  // "wrk exited with 1: …"
  std::string describe_exit(int status) const;

 private:
  const Guardian& guardian_;
  const std::string name_, log_;
  std::optional<Subprocess> process_;
};

}  // namespace flamewright::lab
