#pragma once

#include "analyzer/measure/measured_command.hpp"
#include "analyzer/model/profile.hpp"
#include "analyzer/recorder/recorder.hpp"

namespace flamewright {

// One flamewright-record that samples all runs of a command: its cgroup where that is allowed, and else the
// descendants of its supervisor.
class SideRecorder {
 public:
  // Throws Error, with what it said, when it can't record.
  SideRecorder(const MeasuredCommand& command, const RecorderCommand& recorder);

  // The samples since the last call. Throws Error.
  Profile cut();
  void discard() { request(); }

 private:
  std::string request();
  Error failure();

  std::optional<RecorderProcess> recorder_;
};

}  // namespace flamewright
