#pragma once

#include <sys/types.h>

#include "analyzer/base/unique_fd.hpp"
#include "collector/experiment/conditions/host.hpp"

namespace flamewright::lab {

// A second process that outlives the lab, however the lab ends. It then kills the process groups that the lab
// had started, restores the host and removes their cgroups. Make it before any thread.
class Guardian {
 public:
  explicit Guardian(const Host& host);
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian();

  void watch(pid_t group) const { tell(group); }
  void forget(pid_t group) const { tell(-group); }

 private:
  void tell(pid_t message) const;

  UniqueFd line_;
  pid_t pid_ = -1;
};

}  // namespace flamewright::lab
