#pragma once

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::x86_64 {

// Where a uprobe counts the calls of `function`: at its first instruction without a VEX or EVEX prefix, since
// the kernel refuses some of those and mistakes others for jumps. Empty when a loop starts there.
std::optional<std::uint64_t> probe_point(const ElfFile& elf, std::uint64_t function);

}  // namespace flamewright::x86_64
