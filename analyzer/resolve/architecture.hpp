#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/resolve/unwind/frame_section.hpp"
#include "analyzer/resolve/unwind/rule.hpp"
#include "analyzer/resolve/unwind/stack_memory.hpp"

namespace flamewright {

// One frame whose entry in .eh_frame needs a full DWARF expression evaluator.
struct ComplexFrame {
  const ElfFile& elf;
  const Fde& fde;
  std::uint64_t bias;     // from the file's addresses to the process's
  std::uint64_t address;  // in the process, of the instruction whose rule applies
  const Registers& registers;
  const StackMemory& memory;
};

struct PltEntry {
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t slot;  // of the GOT, through which it jumps
};

inline bool is_plt_section(const ElfSection& section) {
  return section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt";
}

// What the dynamic loader writes into a relocation's slot.
enum class RelocationKind : std::uint8_t {
  other,
  relative,  // the addend
  symbol,    // the symbol's address plus the addend
  ifunc,     // the result of calling the function at the addend
};

// What the ABI, Linux, linkers and C libraries do on one kind of CPU, and no table in a binary tells.
class Architecture {
 public:
  Architecture(std::string_view its_name, int its_machine) : name(its_name), machine(its_machine) {}
  virtual ~Architecture() = default;

  const std::string_view name;  // as 'uname -m' and perf.data give it
  const int machine;            // ELF's number for it

  // From PERF_SAMPLE_REGS_USER: one value for each bit of `mask`, lowest bit first.
  virtual Registers registers_from_perf(std::uint64_t mask, std::span<const std::uint64_t> values) const = 0;
  // Right after the clone system call, whether this is the new thread.
  virtual bool is_new_thread(const Registers& registers) const = 0;
  // Whether a call may leave the stack pointer here, once it has returned.
  virtual bool is_aligned_for_call(std::uint64_t sp) const = 0;

  // For a function that has saved the frame pointer and pointed it there.
  virtual const UnwindRule& frame_pointer_rule() const = 0;
  // For the trampoline that a signal handler returns to.
  virtual UnwindRule signal_frame_rule() const = 0;
  // For a Go function whose table gives it a frame of `size` bytes.
  virtual UnwindRule go_frame_rule(std::int32_t size) const = 0;
  // One for each stage of lazy binding in a PLT, the shallowest first.
  virtual std::span<const UnwindRule> plt_rules() const = 0;
  // For code without a table. `next` is the instruction to run next: the sampled one, or a return address.
  virtual UnwindRule rule_from_code(const ElfFile& elf, std::uint64_t next, bool is_return_address) const = 0;
  // Whether the function has more on the stack than its call put there.
  virtual bool has_frame(const UnwindRule& rule) const = 0;
  // The registers of the frame's caller.
  virtual std::optional<Registers> step_with_libunwind(ComplexFrame frame) const = 0;

  // Whether `address` is in the code with which a process starts. The dynamic loader's has no table.
  virtual bool is_in_entry_code(const ElfFile& elf, std::uint64_t address) const = 0;
  // Empty where the code can't be read.
  virtual std::optional<bool> follows_call(const ElfFile& elf, std::uint64_t return_address) const = 0;
  // Whether glibc calls main or a thread's function here. Built without frame pointers, it ends their chain.
  virtual bool follows_start_of_thread(const ElfFile& elf, std::uint64_t return_address) const = 0;
  // Whether this is the code that a function given to makecontext returns to.
  virtual bool ends_glibc_fiber(const ElfFile& elf, std::uint64_t return_address) const = 0;

  virtual std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section) const = 0;
  virtual RelocationKind kind_of(const Elf64_Rela& relocation) const = 0;
};

}  // namespace flamewright
