#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <vector>

namespace flamewright {

// Finds the processes of one name as they appear.
class NameFollower {
 public:
  explicit NameFollower(std::string name) : name_(std::move(name)) {}

  // Those that no earlier call has returned.
  std::vector<std::int32_t> find_new();

 private:
  struct Seen {
    std::int64_t first_scan = 0;
    std::int64_t last_scan = 0;
    bool matched = false;
  };

  bool has_name(std::int32_t pid) const;

  std::string name_;
  std::int64_t scan_ = 0;
  absl::flat_hash_map<std::int32_t, Seen> seen_;
};

}  // namespace flamewright
