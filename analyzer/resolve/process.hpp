#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <memory>
#include <string>

#include "analyzer/resolve/address_space.hpp"
#include "analyzer/resolve/runtime/process_runtimes.hpp"
#include "analyzer/resolve/symbols/perf_map.hpp"

namespace flamewright {

struct Task {
  std::string name;
  bool exited = false;
  std::uint64_t last_seen = 0;  // the number of the profile
};

struct Process {
  proc::Identity identity;
  std::string name;
  std::shared_ptr<const TargetRoot> root;
  absl::flat_hash_map<std::int32_t, Task> tasks;
  ProcessRuntimes runtimes;
  bool history_known = false;  // it was seeded, or events have told of it since its fork or exec
  bool identity_read = false;
  std::chrono::steady_clock::time_point next_reading;

  const LayeredRangeMap<Mapping>& mappings() const { return space_.mappings; }
  // For changes.
  AddressSpace& edit_address_space() {
    snapshot_.reset();
    return space_;
  }
  const AddressSpace& address_space() {
    if (!space_.jit) space_.jit = std::make_shared<PerfMap>(identity, root);
    return space_;
  }
  // A copy that later events leave as it is.
  const std::shared_ptr<const AddressSpace>& snapshot() {
    if (!snapshot_)
      snapshot_ = std::make_shared<AddressSpace>(AddressSpace{space_.mappings.share(), address_space().jit});
    return snapshot_;
  }

 private:
  AddressSpace space_;
  std::shared_ptr<const AddressSpace> snapshot_;
};

}  // namespace flamewright
