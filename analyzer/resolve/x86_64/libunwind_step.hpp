#pragma once

#include <optional>

#include "analyzer/resolve/unwind/frame_section.hpp"
#include "analyzer/resolve/unwind/stack_memory.hpp"

namespace flamewright::x86_64 {

// One frame whose entry in .eh_frame needs a full DWARF expression evaluator.
struct ComplexFrame {
  const ElfFile& elf;
  const Fde& fde;
  std::uint64_t bias;     // from the file's addresses to the process's
  std::uint64_t address;  // in the process, of the instruction whose rule applies
  const Registers& registers;
  const StackMemory& memory;
};

// The registers of the frame's caller.
std::optional<Registers> step_with_libunwind(ComplexFrame frame);

}  // namespace flamewright::x86_64
