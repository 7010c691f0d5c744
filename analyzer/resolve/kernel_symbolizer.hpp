#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace flamewright {

struct KernelSymbol {
  std::string function;
  std::string module;  // "ext4"; empty for the kernel itself
};

// A source of names for addresses in the kernel.
class KernelSymbolizer {
 public:
  virtual ~KernelSymbolizer() = default;

  virtual std::optional<KernelSymbol> find(std::uint64_t address) = 0;

  // The sentence that tells a user how to get the names that find() lacks.
  virtual std::string remedy() const {
    return "Record as root, or show kernel addresses with 'sysctl kernel.kptr_restrict=0'.";
  }
};

}  // namespace flamewright
