#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/recorder/recorder.hpp"

namespace flamewright::lab {

// flamewright-record at work on a server. It is sampling by the time that it is constructed.
class Recording {
 public:
  Recording(const std::vector<pid_t>& pids, std::int64_t frequency, bool through_sudo,
            const std::string& scratch);

  pid_t pid() { return recorder_.process().pid(); }
  // Asks it to stop. Under sudo it may not be signalled, and stops when the server does.
  void stop(std::int64_t requests);
  // Waits for the profile, and moves it to `path`.
  void keep_as(const std::string& path);

 private:
  [[noreturn]] void fail();

  const std::string profile_, work_file_;
  RecorderProcess recorder_;
};

}  // namespace flamewright::lab
