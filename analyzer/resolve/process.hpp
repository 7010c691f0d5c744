#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <memory>
#include <string>

#include "analyzer/resolve/binary.hpp"
#include "analyzer/resolve/layered_range_map.hpp"
#include "analyzer/resolve/symbols/perf_map.hpp"

namespace flamewright {

struct Mapping {
  std::shared_ptr<Binary> binary;  // null for anonymous memory, where JIT code lives
  std::uint64_t bias = 0;          // from the binary's addresses to the process's

  const ElfFile* elf() const { return binary ? binary->elf() : nullptr; }
};

struct Task {
  std::string name;
  bool exited = false;
  std::uint64_t last_seen = 0;  // the number of the profile
};

struct Process {
  proc::Identity identity;
  std::string name;
  std::shared_ptr<const TargetRoot> root;
  LayeredRangeMap<Mapping> mappings;
  absl::flat_hash_map<std::int32_t, Task> tasks;
  std::shared_ptr<PerfMap> jit;
  bool history_known = false;  // it was seeded, or events have told of it since its fork or exec
  bool identity_read = false;
  std::chrono::steady_clock::time_point next_reading;

  PerfMap& jit_code() {
    if (!jit) jit = std::make_shared<PerfMap>(identity, root);
    return *jit;
  }
};

}  // namespace flamewright
