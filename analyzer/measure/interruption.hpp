#pragma once

namespace flamewright {

// While one exists, SIGINT and SIGTERM are only noted, so that the work can end in order and clean up.
class InterruptionScope {
 public:
  InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();
};

bool was_interrupted();
// Throws Error if so.
void stop_if_interrupted();

// Whether the process was stopped and continued, as by Ctrl-Z, since the last call.
bool was_suspended();

}  // namespace flamewright
