#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace flamewright {

struct KernelSymbol {
  std::string function;
  std::string module;  // "ext4"; empty for the kernel itself
};

// A function starts at the padding before it: one that is interrupted at its first instruction is looked up
// a byte earlier, as if it had been returned to.
inline std::string_view without_padding_prefix(std::string_view symbol) {
  return symbol.starts_with("__pfx_") || symbol.starts_with("__cfi_") ? symbol.substr(6) : symbol;
}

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
