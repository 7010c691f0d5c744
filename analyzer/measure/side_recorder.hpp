#pragma once

#include <cstdio>

#include "analyzer/base/subprocess.hpp"
#include "analyzer/measure/measured_command.hpp"
#include "analyzer/model/profile.hpp"

namespace flamewright {

// One flamewright-record that samples all runs of a command: its cgroup where that is allowed, and else the
// descendants of its supervisor.
class SideRecorder {
 public:
  // `flags` are the recorder's. Throws Error, with what it said, when it can't record.
  SideRecorder(const MeasuredCommand& command, const std::vector<std::string>& flags);

  // The samples since the last call. Throws Error.
  Profile cut();
  void discard();

 private:
  bool start(const std::string& target, std::vector<std::string> flags);
  std::optional<std::string> request();
  Error failure();

  Pipe requests_;
  UniqueFd errors_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> answers_{nullptr, std::fclose};
  std::optional<Subprocess> process_;
};

}  // namespace flamewright
