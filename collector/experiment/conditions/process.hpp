#pragma once

#include <linux/filter.h>
#include <sched.h>

#include <optional>
#include <vector>

#include "collector/experiment/plan/knobs.hpp"

namespace flamewright::lab {

// The process.* conditions, worked out beforehand so that a child can take them on between fork and exec.
class ProcessConditions {
 public:
  // Throws Unavailable.
  explicit ProcessConditions(const Knobs& knobs);

  // Each returns 0 or an errno.
  int apply_to_server() const;
  int apply_to_load() const;

 private:
  std::optional<cpu_set_t> server_cpus_, load_cpus_;
  std::optional<unsigned long> speculation_;
  std::vector<unsigned long> speculation_controls_;
  std::vector<sock_filter> seccomp_filter_;
};

}  // namespace flamewright::lab
