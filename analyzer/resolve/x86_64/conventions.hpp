#pragma once

#include <vector>

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/unwind/rule.hpp"

// What the ABI, Linux, linkers and C libraries do on x86-64 that no table tells.
namespace flamewright::x86_64 {

// For a function that has pushed the frame pointer and pointed it there.
const UnwindRule& frame_pointer_rule();

// For the trampoline that a signal handler returns to.
UnwindRule signal_frame_rule();

// The most words that lazy binding pushes over the return address before it leaves a PLT.
inline constexpr std::int32_t kMostPltWords = 2;

// For code without a table. `next` is the instruction to run next: the sampled one, or a return address.
UnwindRule rule_from_code(const ElfFile& elf, std::uint64_t next, bool is_return_address);

// Right after the clone system call, whether this is the new thread.
inline bool is_new_thread(const Registers& registers) {
  return registers.has(Register::ax) && registers[Register::ax] == 0;
}

// Whether `address` is in the code with which a process starts. The dynamic loader's has no table.
bool is_in_entry_code(const ElfFile& elf, std::uint64_t address);

bool follows_call(const ElfFile& elf, std::uint64_t return_address);
// False too where the code can't be read.
bool lacks_call_before(const ElfFile& elf, std::uint64_t return_address);

// Whether a call may leave the stack pointer here, once it has returned.
inline bool is_aligned_for_call(std::uint64_t sp) { return sp % 16 == 0; }

// Whether glibc calls main or a thread's function here. Built without frame pointers, it ends their chain.
bool follows_start_of_thread(const ElfFile& elf, std::uint64_t return_address);

// Whether this is the code that a function given to makecontext returns to.
bool ends_glibc_fiber(const ElfFile& elf, std::uint64_t return_address);

struct PltEntry {
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t slot;  // of the GOT, through which it jumps
};
bool is_plt_section(const ElfSection& section);
std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section);

// Whether the slot is filled by calling the function at the relocation's addend.
inline bool is_indirect_function(const Elf64_Rela& relocation) {
  return ELF64_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE;
}

}  // namespace flamewright::x86_64
