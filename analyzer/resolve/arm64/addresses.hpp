#pragma once

#include "analyzer/resolve/architecture.hpp"

// Code takes an address in two steps: adrp gives its page, and an add, load or store the rest. These read
// such pairs, and are as Architecture describes them.
namespace flamewright::arm64 {

std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section);
std::set<std::uint64_t> addresses_taken(const Architecture& architecture, const ElfFile& elf,
                                        std::uint64_t resolver, std::uint64_t size);
std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                             const std::function<std::string(std::uint64_t)>& name_at);

}  // namespace flamewright::arm64
