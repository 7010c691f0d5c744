#pragma once

#include <csignal>
#include <optional>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

struct StopRequest {
  int signal = 0;
  bool from_terminal = false;  // so every process in the foreground got it
};

// Turns SIGINT, SIGTERM, SIGHUP and SIGCHLD into a readable descriptor, for the rest of the process's life.
// Make it before any thread.
class SignalWatch {
 public:
  SignalWatch();

  int descriptor() const { return descriptor_.get(); }
  // The mask that a program that we start should have.
  const sigset_t& original_mask() const { return original_mask_; }

  // Reads what has arrived, up to the first request to stop. Does not wait.
  std::optional<StopRequest> next_stop();

 private:
  sigset_t original_mask_{};
  UniqueFd descriptor_;
};

bool is_ignored(int signal);

}  // namespace flamewright
