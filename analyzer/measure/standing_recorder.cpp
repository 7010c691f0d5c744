#include "analyzer/measure/standing_recorder.hpp"

#include <fmt/format.h>

#include "analyzer/formats/load.hpp"

namespace flamewright {

StandingRecorder::StandingRecorder(const RecorderCommand& recorder,
                                   const std::vector<std::vector<std::string>>& targets) {
  for (; target_ < targets.size(); ++target_) {
    RecorderCommand aimed = recorder;
    aimed.flags.emplace_back("--on-request");
    aimed.flags.insert(aimed.flags.end(), targets[target_].begin(), targets[target_].end());
    // sudo may have to ask for a password, which takes the terminal's process group.
    if (recorder_.emplace(aimed, recorder.run_through.empty()).request_profile()) return;
  }
  throw failure();
}

std::string StandingRecorder::request() {
  std::optional<std::string> bytes = recorder_->request_profile();
  if (!bytes) throw failure();
  return std::move(*bytes);
}

Error StandingRecorder::failure() {
  std::string messages = recorder_->last_messages();
  return {
      {}, fmt::format("the recorder ended with status {}", recorder_->process().wait()), std::move(messages)};
}

Profile StandingRecorder::cut() {
  MuteObserver observer;
  return load_bytes("the recorder's profile", request(), {.detail = RowDetail::per_sample, .addresses = true},
                    observer)
      .profile;
}

}  // namespace flamewright
