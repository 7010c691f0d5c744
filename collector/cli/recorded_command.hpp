#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "collector/cli/signal_watch.hpp"

namespace flamewright {

// The CMD of `record -- CMD`: a child that waits to exec until sampling is ready. Make it before any thread.
class RecordedCommand {
 public:
  // `environment` has NAME=VALUE pairs to add.
  RecordedCommand(std::vector<std::string> words, std::vector<std::string> environment, bool output_to_stderr,
                  SignalWatch& signals);
  RecordedCommand(const RecordedCommand&) = delete;
  RecordedCommand& operator=(const RecordedCommand&) = delete;
  // Asks a command that still runs to end.
  ~RecordedCommand();

  std::int32_t pid() const { return pid_; }

  // Throws Error when the program can't be run.
  void start();
  bool has_ended();
  // Gives a signal that did not come from the terminal to the command and to all that it has started, such as
  // a shell's pipeline. Daemons, which have a session of their own, are left alone.
  void pass_on(const StopRequest& request);
  // Waits for its end, passing signals on. The status is as a shell reports it. Warns of processes that
  // outlast a signal.
  int wait(Observer& observer);

 private:
  std::vector<std::int32_t> running_processes() const;
  void send_signal(std::int32_t pid);
  void end_stragglers(Observer& observer);

  std::string program_;
  SignalWatch& signals_;
  std::int32_t pid_ = 0;
  UniqueFd line_;  // a byte sent lets it exec; an errno comes back if that fails
  std::optional<int> status_;
  std::vector<std::int32_t> earlier_children_;  // children that we had before, as after a shell's exec
  int signal_ = 0;                              // the last that was passed on
  std::set<std::int32_t> signalled_;
};

}  // namespace flamewright
