#pragma once

#include <set>

#include "analyzer/resolve/architecture.hpp"

namespace flamewright::x86_64 {

// As Architecture describes it.
std::set<std::uint64_t> addresses_taken(const Architecture& architecture, const ElfFile& elf,
                                        std::uint64_t resolver, std::uint64_t size);

}  // namespace flamewright::x86_64
