#pragma once

#include <memory>
#include <string>

#include "analyzer/base/owned_cgroup.hpp"
#include "analyzer/model/metadata.hpp"
#include "analyzer/recorder/recorder.hpp"

namespace flamewright {
class StandingRecorder;
}

namespace flamewright::lab {

// Where one server after another runs: a folder, a cgroup if one can be had, and a recorder.
class Slot {
 public:
  Slot(std::string folder, RecorderCommand recorder);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  const std::string& folder() const { return folder_; }
  // It counts the CPU time of processes that come and go, and lets one recorder serve all runs. May be null.
  const OwnedCgroup* cgroup() const { return cgroup_.get(); }
  // For a child before exec. Returns 0 or an errno.
  int enter() const;
  // Kills whatever the last server left.
  void vacate();

  // Sees that the server and all that it starts are being sampled. Throws Error.
  void record(pid_t server);
  // 0 when there is none.
  pid_t recorder_pid() const;
  void discard_samples();
  // Writes the samples since then, with the work, usage, pairing and labels of `run`.
  void save_samples(const std::string& path, const Metadata& run);

 private:
  const std::string folder_;
  const RecorderCommand command_;
  std::unique_ptr<OwnedCgroup> cgroup_;
  bool may_record_cgroup_ = false;
  std::unique_ptr<StandingRecorder> recorder_;
};

}  // namespace flamewright::lab
