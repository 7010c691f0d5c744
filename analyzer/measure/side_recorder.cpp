#include "analyzer/measure/side_recorder.hpp"

#include <fmt/format.h>

#include "analyzer/formats/load.hpp"

namespace flamewright {

SideRecorder::SideRecorder(const MeasuredCommand& command, const RecorderCommand& recorder) {
  const auto start = [&](const std::string& target) {
    RecorderCommand aimed = recorder;
    aimed.flags.insert(aimed.flags.end(), {"--on-request", target});
    return recorder_.emplace(aimed, true).request_profile().has_value();
  };
  if (command.cgroup() != nullptr && start("--cgroup=" + command.cgroup()->path().string())) return;
  if (!start(fmt::format("--pid={}", command.supervisor().pid()))) throw failure();
}

std::string SideRecorder::request() {
  std::optional<std::string> bytes = recorder_->request_profile();
  if (!bytes) throw failure();
  return std::move(*bytes);
}

Error SideRecorder::failure() {
  std::string messages = recorder_->last_messages();
  return {
      {}, fmt::format("the recorder ended with status {}", recorder_->process().wait()), std::move(messages)};
}

Profile SideRecorder::cut() {
  MuteObserver observer;
  return load_bytes("the recorder's profile", request(), {.detail = RowDetail::per_sample, .addresses = true},
                    observer)
      .profile;
}

}  // namespace flamewright
