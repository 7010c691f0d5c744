#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/resolve/runtime/target.hpp"

namespace flamewright::hotspot {

// What a JVM exports of its own structures for debuggers: gHotSpotVMStructs and gHotSpotVMTypes.
class VmStructs {
 public:
  // Some rows are filled by constructors, so the JVM must have begun to run.
  static std::optional<VmStructs> read(Target& target, std::span<const TargetSymbol> exported);

  // Of "Type::field": its offset, or its address if it is static. Of "Type": its size.
  std::optional<std::uint64_t> find(std::string_view name) const;
  // Those of the JVM's -XX flags among `names` that are on.
  std::vector<std::string> flags_on(Target& target, std::span<const std::string_view> names) const;

 private:
  absl::flat_hash_map<std::string, std::uint64_t> values_;
};

}  // namespace flamewright::hotspot
