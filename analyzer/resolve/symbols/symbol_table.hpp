#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {

// The functions in ELF symbol tables, and PLT stubs. Names stay in the files until they are asked for.
class SymbolTable {
 public:
  // The binary comes first, then any files that hold more of its symbols.
  explicit SymbolTable(std::vector<std::shared_ptr<const ElfFile>> files);

  // Demangled. Empty when no symbol covers the address.
  std::string name_at(std::uint64_t address);
  // The address and size of the symbol or PLT entry that covers the address.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> function_at(std::uint64_t address) const;
  // The address and size of each function, once whatever its aliases.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> functions() const;
  std::size_t bytes_held() const { return symbols_.size() * sizeof(Symbol) + stubs_.size() * sizeof(Stub); }

 private:
  struct Symbol {
    std::uint64_t address = 0;
    std::uint64_t name_offset = 0;
    std::uint32_t size = 0;
    std::uint8_t file = 0;
    std::uint8_t binding = STB_GLOBAL;
    bool is_label = false;  // it came without a size
  };

  struct Stub {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t name_offset = 0;
    std::uint64_t ifunc_resolver =
        0;  // without a name: the address of the indirect function that picks its target
  };

  void add_symbols(std::uint8_t file, const ElfSection& table);
  void settle_labels();
  void add_stubs();
  const Stub* stub_at(std::uint64_t address) const;
  const Symbol* first_covering(std::uint64_t address) const;
  std::string public_name(const Symbol& first) const;
  std::string target_name(const Stub& stub) const;

  std::vector<std::shared_ptr<const ElfFile>> files_;
  std::vector<Symbol> symbols_;  // by address, as are the stubs
  std::vector<Stub> stubs_;
  // Addresses come in order, so most are in the same function as the one before.
  const Symbol* last_symbol_ = nullptr;
  std::string last_name_;
};

}  // namespace flamewright
