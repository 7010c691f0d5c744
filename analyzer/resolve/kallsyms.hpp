#pragma once

#include <istream>
#include <string>
#include <vector>

#include "analyzer/resolve/kernel_symbolizer.hpp"

namespace flamewright {

// The kernel's symbols, from text in the form of /proc/kallsyms. Threads may share it.
class Kallsyms final : public KernelSymbolizer {
 public:
  Kallsyms() = default;
  explicit Kallsyms(std::istream&& text);

  bool empty() const { return entries_.empty(); }
  std::optional<KernelSymbol> find(std::uint64_t address) override;
  // For telling where a kernel was loaded, by a symbol such as "_text".
  std::optional<std::uint64_t> address_of(std::string_view name) const;

 private:
  struct Entry {
    std::uint64_t address;
    std::uint32_t name;  // its place in names_
    bool is_code;
  };

  void add(std::string_view line);
  std::string_view name_of(const Entry& entry) const { return names_.c_str() + entry.name; }

  std::string names_;  // each is "name" or "name\t[module]", and ends with a NUL
  std::vector<Entry> entries_;
};

}  // namespace flamewright
