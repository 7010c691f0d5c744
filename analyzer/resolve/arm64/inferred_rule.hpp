#pragma once

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

namespace flamewright::arm64 {

// A rule for code that has no table, found by following instructions from `address` to a return. Unknown when
// no path leads to one.
UnwindRule infer_rule(const ElfFile& elf, std::uint64_t address, bool is_return_address);

// For a rule that does not know where x19 to x28 are saved.
UnwindRule without_saved_registers(UnwindRule rule);

}  // namespace flamewright::arm64
