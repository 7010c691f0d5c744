#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

struct SpawnOptions {
  // Descriptors for the child's standard streams; -1 leaves ours.
  int input = -1;
  int output = -1;
  int errors = -1;
  std::vector<int> inherited;            // other descriptors that stay open, under the same numbers
  std::vector<std::string> environment;  // NAME=VALUE, added to ours
  std::string directory;
  // Keeps the terminal's Ctrl-C from the child, and makes signal() reach its children too.
  bool own_process_group = false;
  // Runs in the child before exec, so it may only make system calls. Returns 0 or an errno.
  std::function<int()> prepare;
};

// A child process, started without a shell. It is killed if it still runs when this object goes, or when the
// thread that started it does.
class Subprocess {
 public:
  // Throws Error when the program can't be started.
  explicit Subprocess(const std::vector<std::string>& command, const SpawnOptions& options = {});
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t pid() const { return pid_; }
  void signal(int number) const;

  // The status as a shell gives it: the exit code, or 128 plus the signal.
  int wait();
  // Empty when the child still runs after `timeout`, or when a signal to us ended the wait.
  std::optional<int> wait_for(std::chrono::milliseconds timeout);

 private:
  pid_t pid_ = -1;
  UniqueFd handle_;
  bool own_process_group_;
  std::optional<int> status_;
};

struct Pipe {
  Pipe();
  UniqueFd read_end;
  UniqueFd write_end;
};

struct CapturedRun {
  int status = 0;
  std::string output;
  std::string errors;
};

// Runs a command to its end. The options' `output` and `errors` are not used. `check` is called
// now and then meanwhile, and may throw to kill it.
CapturedRun run_captured(const std::vector<std::string>& command, SpawnOptions options = {},
                         const std::function<void()>& check = {});

// The file that running `name` would start: itself if it has a slash, else one on PATH. Empty when there is
// none.
std::string find_program(const std::string& name);

// A command as one would type it in a shell.
std::string quote_command(const std::vector<std::string>& command);

}  // namespace flamewright
