#pragma once

#include <string>
#include <vector>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {

// Whether a link-time address is in one of the file's writable segments.
bool is_in_data(const ElfFile& elf, std::uint64_t address);

// The global variables in a binary's own symbol tables. Names stay in the file until they are asked for.
class VariableTable {
 public:
  explicit VariableTable(const ElfFile& elf);

  // Demangled, with "+0x8" for an address past the start. Empty when no variable covers it.
  std::string name_at(const ElfFile& elf, std::uint64_t address) const;

 private:
  struct Variable {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t name_offset = 0;
  };
  std::vector<Variable> variables_;  // by address
};

}  // namespace flamewright
