#pragma once

#include <string>
#include <vector>

#include "analyzer/resolve/kernel_symbolizer.hpp"

namespace flamewright {

// Kernel names from text in the form of /proc/kallsyms.
class Kallsyms final : public KernelSymbolizer {
 public:
  explicit Kallsyms(std::string text);

  bool empty() const { return entries_.empty(); }
  std::optional<KernelSymbol> find(std::uint64_t address) override;
  // For telling where a kernel was loaded, by a symbol such as "_text".
  std::optional<std::uint64_t> address_of(std::string_view name) const;

 private:
  struct Entry {
    std::uint64_t address;
    std::uint32_t name;  // its place in the text
    bool is_code;
  };

  std::string_view rest_of_line(const Entry& entry) const;

  std::string text_;
  std::vector<Entry> entries_;
};

}  // namespace flamewright
