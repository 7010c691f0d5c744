#pragma once

#include <functional>
#include <optional>
#include <set>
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
  Architecture(std::string_view its_name, int its_machine, std::uint64_t its_perf_registers)
      : name(its_name), machine(its_machine), perf_registers(its_perf_registers) {}
  virtual ~Architecture() = default;

  const std::string_view name;         // as 'uname -m' and perf.data give it
  const int machine;                   // ELF's number for it
  const std::uint64_t perf_registers;  // the sample_regs_user that asks perf for all that unwinding needs

  // Whether a call leaves its return address in a register, so that a leaf function needs no frame.
  virtual bool has_link_register() const = 0;
  // Whether a return address may have a signature in the bits that no address uses.
  virtual bool signs_return_addresses() const = 0;
  // By DWARF's number. Empty for those that unwinding does not need, such as vector registers.
  virtual std::optional<Register> register_numbered(std::uint64_t number) const = 0;
  // Whether the ABI has a called function preserve it.
  virtual bool is_callee_saved(Register which) const = 0;
  // From the kernel's struct pt_regs.
  virtual Registers registers_from_pt_regs(std::span<const std::uint64_t> words) const = 0;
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
  // For a Go function whose table gives it a frame of `size` bytes. A signal handler may have made up its
  // call.
  virtual UnwindRule go_frame_rule(std::int32_t size, bool interrupts_caller) const = 0;
  // One for each stage of lazy binding in a PLT, the shallowest first.
  virtual std::span<const UnwindRule> plt_rules() const = 0;
  // For code without a table. `next` is the instruction to run next: the sampled one, or a return address.
  virtual UnwindRule rule_from_code(const ElfFile& elf, std::uint64_t next, bool is_return_address) const = 0;
  // Likewise for the few places where a table, if there is one, misleads.
  virtual std::optional<UnwindRule> rule_over_table(const ElfFile& /*elf*/, std::uint64_t /*next*/,
                                                    bool /*is_return_address*/) const {
    return std::nullopt;
  }
  // Whether the function is a link in the chain of frame pointers.
  virtual bool keeps_frame_pointer(const UnwindRule& rule) const = 0;
  // Whether the function has more on the stack than its call put there.
  virtual bool has_frame(const UnwindRule& rule) const = 0;
  // The registers of the frame's caller. libunwind knows only the CPU that it runs on.
  virtual std::optional<Registers> step_with_libunwind(ComplexFrame /*frame*/) const { return std::nullopt; }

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

  // The addresses that an IFUNC resolver takes. It is read and never run. Empty when it may choose code of
  // another file, or can't be read.
  virtual std::set<std::uint64_t> addresses_taken(const ElfFile& elf, std::uint64_t resolver,
                                                  std::uint64_t size) const = 0;
  // Where a uprobe can count the calls of `function`. Empty when there is no such place.
  virtual std::optional<std::uint64_t> probe_point(const ElfFile& elf, std::uint64_t function) const = 0;
  // A function's instructions without what the linker chose: addresses of data are zeroed, and a branch out
  // of the function has the name of its target. For comparing with another build's, not for running.
  virtual std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                                       const std::function<std::string(std::uint64_t)>& name_at) const = 0;

 protected:
  // For registers_from_perf(). `names` has the register of each bit.
  static Registers registers_by_bit(std::span<const std::optional<Register>> names, std::uint64_t mask,
                                    std::span<const std::uint64_t> values) {
    Registers registers;
    std::size_t next = 0;
    for (std::size_t position = 0; position < names.size() && next < values.size(); ++position) {
      if ((mask >> position & 1) == 0) continue;
      if (const auto which = names[position]) registers.set(*which, values[next]);
      ++next;
    }
    return registers;
  }
};

}  // namespace flamewright
