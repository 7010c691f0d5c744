#pragma once

#include <span>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {

inline bool has_dwarf(const ElfFile& elf) {
  return elf.section(".debug_info") != nullptr || elf.section(".zdebug_info") != nullptr;
}

// Functions, inlined calls, files and lines from DWARF, for addresses in rising order. Each compilation unit
// that holds any of them is walked once. `shared` is the file that dwz made for `elf`, or null.
std::vector<AddressNames> read_source_lines(const ElfFile& elf, const ElfFile* shared,
                                            std::span<const std::uint64_t> addresses);

}  // namespace flamewright
