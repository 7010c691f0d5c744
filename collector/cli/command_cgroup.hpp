#pragma once

#include <memory>
#include <string>

#include "analyzer/base/owned_cgroup.hpp"

namespace flamewright {

// The cgroup of a recorded command, with a second process that removes it should the recorder be killed.
// Make it before any thread.
class CommandCgroup {
 public:
  // Null where `pid` can't be given a cgroup of its own.
  static std::unique_ptr<CommandCgroup> create(pid_t pid);
  CommandCgroup(const CommandCgroup&) = delete;
  CommandCgroup& operator=(const CommandCgroup&) = delete;
  ~CommandCgroup();

  std::string directory() const { return cgroup_->path(); }

 private:
  CommandCgroup() = default;

  std::unique_ptr<OwnedCgroup> cgroup_;
  UniqueFd lifeline_;  // the other process waits for it to close
  pid_t cleaner_ = -1;
};

}  // namespace flamewright
