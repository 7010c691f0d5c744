#pragma once

#include "analyzer/base/error.hpp"
#include "analyzer/model/profile.hpp"
#include "analyzer/recorder/recorder.hpp"

namespace flamewright {

// One flamewright-record that goes on sampling from run to run, and gives a profile for each.
class StandingRecorder {
 public:
  // Takes the first of `targets` that may be recorded; each is a list of flags. Throws Error, with what the
  // recorder said, when none may.
  StandingRecorder(const RecorderCommand& recorder, const std::vector<std::vector<std::string>>& targets);

  pid_t pid() { return recorder_->process().pid(); }
  // The index of the target that it took.
  std::size_t target() const { return target_; }

  // The samples since the last call. Throws Error.
  Profile cut();
  void discard() { request(); }

 private:
  std::string request();
  Error failure();

  std::optional<RecorderProcess> recorder_;
  std::size_t target_ = 0;
};

}  // namespace flamewright
