#pragma once

#include <set>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::x86_64 {

// As Architecture describes it.
std::set<std::uint64_t> addresses_taken(const ElfFile& elf, std::uint64_t resolver, std::uint64_t size);

}  // namespace flamewright::x86_64
