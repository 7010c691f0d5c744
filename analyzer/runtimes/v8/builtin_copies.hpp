#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "analyzer/resolve/runtime/target.hpp"

namespace flamewright::v8 {

// V8 may run its builtins from a copy near the code that it compiles, one for each worker. The copy is in
// anonymous memory where V8 could not map its binary again, as on overlayfs before Linux 6.8.
class BuiltinCopies {
 public:
  explicit BuiltinCopies(Target& target) : target_(target) {}

  // Where an address in the thread's copy is in the binary. Any other is returned as it is.
  std::uint64_t original(std::int32_t thread, std::uint64_t address) const;
  // Finds out whether `address` is in a copy of some part of `originals`. After a failure it waits a while.
  void learn(std::int32_t thread, std::int64_t time, std::uint64_t address, AddressSpan originals);

 private:
  struct Copy {
    AddressSpan span;
    std::uint64_t distance;  // from the original
  };

  std::optional<std::uint64_t> find_original(std::uint64_t page, AddressSpan originals);
  bool is_copied(std::uint64_t page, std::uint64_t distance);

  Target& target_;
  absl::flat_hash_map<std::int32_t, Copy> copies_;  // by thread, since an ended worker's addresses are reused
  std::int64_t failed_at_ = 0;
  std::uint64_t wait_ = 0;  // from then until the next search
};

}  // namespace flamewright::v8
