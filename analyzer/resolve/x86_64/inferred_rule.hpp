#pragma once

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

namespace flamewright::x86_64 {

// A rule for code that has no table, such as _init, hand-written assembly or all of musl. It is found by
// following instructions from `address` to a return, or for a function that never returns, from its prologue
// to `address`. Unknown when neither can be followed.
UnwindRule infer_rule(const ElfFile& elf, std::uint64_t address, bool is_return_address);

// For a function whose stack pointer is `depth` bytes below its return address.
UnwindRule fixed_frame_rule(std::int32_t depth, bool saves_frame_pointer);

inline bool is_aligned_for_call(std::uint64_t sp) { return sp % 16 == 0; }

}  // namespace flamewright::x86_64
