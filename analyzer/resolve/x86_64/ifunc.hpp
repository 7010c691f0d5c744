#pragma once

#include <set>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::x86_64 {

// The functions that an IFUNC resolver chooses from, which are those whose addresses it takes. The resolver
// is read and never run. Empty when it may choose code of another file, or can't be read.
std::set<std::uint64_t> ifunc_implementations(const ElfFile& elf, std::uint64_t resolver, std::uint64_t size);

}  // namespace flamewright::x86_64
