#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/cli/signal_watch.hpp"

namespace flamewright {

// The CMD of `record -- CMD`: a child that waits to exec until sampling is ready. Make it before any thread.
class RecordedCommand {
 public:
  RecordedCommand(std::vector<std::string> words, bool output_to_stderr, SignalWatch& signals);
  RecordedCommand(const RecordedCommand&) = delete;
  RecordedCommand& operator=(const RecordedCommand&) = delete;
  // Asks a command that still runs to end.
  ~RecordedCommand();

  std::int32_t pid() const { return pid_; }

  // Throws Error when the program can't be run.
  void start();
  bool has_ended();
  // Gives the command a signal that it has not had from the terminal.
  void pass_on(const StopRequest& request) const;
  // Waits for its end, passing signals on. The status is as a shell reports it.
  int wait();

 private:
  std::string program_;
  SignalWatch& signals_;
  std::int32_t pid_ = 0;
  UniqueFd line_;  // a byte sent lets it exec; an errno comes back if that fails
  std::optional<int> status_;
};

}  // namespace flamewright
