#pragma once

#include <future>
#include <string>

#include "analyzer/base/observer.hpp"
#include "collector/capture/session.hpp"

namespace flamewright {

// The file of `record --live`, which is replaced with the profile so far about once a second.
class LiveOutput {
 public:
  // Throws Error as RecordOutputs does. `command` is for the metadata.
  LiveOutput(std::string path, const std::vector<std::string>& inputs, std::string command);

  // Call it after each poll. It symbolizes on another thread, so that no sample is lost meanwhile. A failure
  // is a warning, and ends the updates.
  void update(Session& session, Observer& observer);

 private:
  std::string path_, command_;
  std::int64_t started_;  // the last update
  std::int64_t due_;
  std::future<Profile> preview_;
};

}  // namespace flamewright
