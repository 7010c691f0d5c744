#pragma once

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

namespace flamewright::x86_64 {

// A rule for code that has no table, such as _init or hand-written assembly, found by following its
// instructions from `address` to a return. Unknown when they can't be followed.
UnwindRule infer_rule(const ElfFile& elf, std::uint64_t address);

}  // namespace flamewright::x86_64
