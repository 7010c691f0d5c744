#include "analyzer/resolve/x86_64/conventions.hpp"

#include <array>

#include "analyzer/resolve/x86_64/ifunc.hpp"
#include "analyzer/resolve/x86_64/inferred_rule.hpp"
#include "analyzer/resolve/x86_64/instruction.hpp"
#include "analyzer/resolve/x86_64/libunwind_step.hpp"
#include "analyzer/resolve/x86_64/probe_point.hpp"
#include "analyzer/resolve/x86_64/relocatable_code.hpp"

namespace flamewright::x86_64 {
namespace {

using namespace std::string_view_literals;

constexpr auto kSignalReturn = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv;  // mov $15, %rax; syscall
constexpr auto kGlibcCloneTest = "\x0f\x05\x48\x85\xc0\x7c"sv;      // syscall; test %rax, %rax; jl
constexpr auto kMuslCloneTest =
    "\x0f\x05\x85\xc0\x75\x0e\x31\xed"sv;           // syscall; test %eax, %eax; jne; xor %ebp, %ebp
constexpr auto kClearFramePointer = "\x31\xed"sv;   // xor %ebp, %ebp
constexpr auto kFiberExit = "\x48\x89\xdc"sv;       // mov %rbx, %rsp, in __start_context
constexpr auto kExitWithResult = "\x89\xc7\xe8"sv;  // mov %eax, %edi; call
constexpr auto kStoreThreadResult = "\x64\x48\x89\x04\x25"sv;  // mov %rax, %fs:...
constexpr auto kJumpThroughSlot = "\xff\x25"sv;                // jmp *...(%rip)

constexpr std::size_t kLongestCall = 7;

// Empty where the code can't be read.
std::optional<bool> ends_call(const ElfFile& elf, std::uint64_t return_address, bool only_indirect) {
  const std::string code = elf.read_loaded(return_address - kLongestCall, kLongestCall);
  if (code.size() != kLongestCall) return std::nullopt;
  for (std::size_t start = 0; start < code.size(); ++start) {
    const auto call = decode(std::string_view(code).substr(start));
    if (!call || start + call->length != kLongestCall) continue;
    if (call->opcode == 0xff ? (call->reg & 7) == 2 : call->opcode == 0xe8 && !only_indirect) return true;
  }
  return false;
}

class Conventions final : public Architecture {
 public:
  Conventions() : Architecture("x86_64", EM_X86_64, 0xff01ff) {}

  bool has_link_register() const override { return false; }
  bool signs_return_addresses() const override { return false; }
  std::optional<Register> register_numbered(std::uint64_t number) const override {
    return number < kRegisterCount ? std::optional(static_cast<Register>(number)) : std::nullopt;
  }
  bool is_callee_saved(Register which) const override {
    using enum Register;
    return which == bx || which == bp || which == sp || (which >= r12 && which <= r15);
  }

  Registers registers_from_pt_regs(std::span<const std::uint64_t> words) const override {
    using enum Register;
    static constexpr std::array kFirstWords{r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di};
    Registers registers;
    for (std::size_t word = 0; word < kFirstWords.size(); ++word)
      registers.set(kFirstWords[word], words[word]);
    registers.set(ip, words[16]);
    registers.set(sp, words[19]);
    return registers;
  }

  Registers registers_from_perf(std::uint64_t mask, std::span<const std::uint64_t> values) const override {
    using enum Register;
    // Bits 9 to 15 are the flags and the segment registers.
    static constexpr std::array<std::optional<Register>, 24> kByBit{
        ax, bx, cx, dx, si, di, bp, sp, ip, {}, {}, {}, {}, {}, {}, {}, r8, r9, r10, r11, r12, r13, r14, r15};
    return registers_by_bit(kByBit, mask, values);
  }

  bool is_new_thread(const Registers& registers) const override {
    return registers.has(Register::ax) && registers[Register::ax] == 0;
  }
  bool is_aligned_for_call(std::uint64_t sp) const override { return x86_64::is_aligned_for_call(sp); }

  const UnwindRule& frame_pointer_rule() const override { return frame_pointer_rule_; }
  UnwindRule go_frame_rule(std::int32_t size, bool /*interrupts_caller*/) const override {
    return fixed_frame_rule(size, size > 0);
  }
  std::span<const UnwindRule> plt_rules() const override { return plt_rules_; }
  bool keeps_frame_pointer(const UnwindRule& rule) const override { return rule.base == kFramePointer; }
  bool has_frame(const UnwindRule& rule) const override {
    return rule.base != Register::sp || rule.offset > 8;
  }
#ifdef __x86_64__
  std::optional<Registers> step_with_libunwind(ComplexFrame frame) const override {
    return x86_64::step_with_libunwind(frame);
  }
#endif

  // The stack pointer is at the ucontext that the kernel saved.
  UnwindRule signal_frame_rule() const override {
    using enum Register;
    constexpr std::array kSavedOrder{r8, r9, r10, r11, r12, r13, r14, r15, di,
                                     si, bp, bx,  dx,  ax,  cx,  sp,  ip};
    UnwindRule rule{.kind = UnwindRule::Kind::table, .is_signal_frame = true};
    std::int32_t offset = 40;
    for (const Register saved : kSavedOrder) {
      rule.saved.push_back({.name = saved, .offset = offset});
      offset += 8;
    }
    return rule;
  }

  UnwindRule rule_from_code(const ElfFile& elf, std::uint64_t next, bool is_return_address) const override {
    using enum UnwindRule::Kind;
    // A thread is at the end of the trampoline while the kernel takes the signal frame down.
    for (const std::uint64_t start : {next, next - kSignalReturn.size()}) {
      if (elf.read_loaded(start, kSignalReturn.size()) == kSignalReturn) return signal_frame_rule();
    }
    UnwindRule rule = infer_rule(elf, next, is_return_address);
    constexpr std::uint64_t kNear = 9;
    const std::string around = elf.read_loaded(next - kNear, kNear + 6);
    const auto is_near = [&](std::string_view code) { return around.find(code) != std::string::npos; };
    // The ABI has a thread's first code clear the frame pointer. That code never returns.
    if (rule.kind == unknown && is_near(kClearFramePointer)) return {outermost};
    // glibc ends the table entries of clone and clone3 before the system call, as two threads come out of it.
    if (rule.kind == inferred && (is_near(kGlibcCloneTest) || is_near(kMuslCloneTest)))
      rule.kind = after_clone;
    return rule;
  }

  bool is_in_entry_code(const ElfFile& elf, std::uint64_t address) const override {
    constexpr std::uint64_t kLongestEntryCode = 128;
    const std::uint64_t distance = address - elf.entry_point();
    if (elf.entry_point() == 0 || distance >= kLongestEntryCode) return false;
    const std::string code = elf.read_loaded(elf.entry_point(), kLongestEntryCode);
    // It runs straight to a jump or a halt. A library's entry point may be just its first function, but only
    // true entry code passes the stack pointer on.
    bool passes_stack = false;
    std::size_t end = 0;
    while (const auto instruction = decode(std::string_view(code).substr(end))) {
      const int opcode = instruction->opcode;
      end += instruction->length;
      passes_stack = passes_stack || (opcode == 0x89 && instruction->reg == 4 && instruction->direct != 5);
      if (opcode == 0xc3) return false;
      if (opcode == 0xe9 || opcode == 0xeb || (opcode == 0xff && (instruction->reg & 7) == 4)) break;
    }
    return passes_stack && distance < end;
  }

  std::optional<bool> follows_call(const ElfFile& elf, std::uint64_t return_address) const override {
    return ends_call(elf, return_address, false);
  }

  bool follows_start_of_thread(const ElfFile& elf, std::uint64_t return_address) const override {
    std::string code = elf.read_loaded(return_address, kStoreThreadResult.size());
    // The compiler may have moved the call out of line.
    if (const auto jump = decode(code); jump && (jump->opcode == 0xe9 || jump->opcode == 0xeb)) {
      code = elf.read_loaded(return_address + jump->length + static_cast<std::uint64_t>(jump->immediate),
                             code.size());
    }
    return (code.starts_with(kExitWithResult) || code == kStoreThreadResult) &&
           ends_call(elf, return_address, true) == true;
  }

  bool ends_glibc_fiber(const ElfFile& elf, std::uint64_t return_address) const override {
    constexpr std::size_t kBranchTargetBytes = 4;  // endbr64 may come first
    return elf.read_loaded(return_address, kBranchTargetBytes + kFiberExit.size()).find(kFiberExit) !=
           std::string::npos;
  }

  std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section) const override {
    const std::string contents = elf.contents(section);
    const std::string_view code = contents;
    // Stubs that are never bound lazily may be half the usual size.
    const bool is_compact = code.starts_with(kJumpThroughSlot) && code.size() >= 8 && code[6] != '\x68';
    const std::size_t size = is_compact ? 8 : 16;
    std::vector<PltEntry> stubs;
    for (std::size_t start = 0; start < code.size(); start += size) {
      const std::string_view stub = code.substr(start, size);
      for (std::size_t at = 0; const auto instruction = decode(stub.substr(at));) {
        at += instruction->length;
        if (instruction->opcode != 0xff || instruction->reg != 4) continue;
        const std::uint64_t address = section.header.sh_addr + start;
        stubs.push_back(
            {address, size, address + at + static_cast<std::uint64_t>(instruction->displacement)});
        break;
      }
    }
    return stubs;
  }

  RelocationKind kind_of(const Elf64_Rela& relocation) const override {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if (type == R_X86_64_64 || type == R_X86_64_GLOB_DAT) return RelocationKind::symbol;
    if (type == R_X86_64_RELATIVE) return RelocationKind::relative;
    return type == R_X86_64_IRELATIVE ? RelocationKind::ifunc : RelocationKind::other;
  }

  std::set<std::uint64_t> addresses_taken(const ElfFile& elf, std::uint64_t resolver,
                                          std::uint64_t size) const override {
    return x86_64::addresses_taken(*this, elf, resolver, size);
  }
  std::optional<std::uint64_t> probe_point(const ElfFile& elf, std::uint64_t function) const override {
    return x86_64::probe_point(elf, function);
  }
  std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                               const std::function<std::string(std::uint64_t)>& name_at) const override {
    return x86_64::relocatable_code(elf, address, size, name_at);
  }

 private:
  static constexpr auto kLost = SavedRegister::Where::lost;

  UnwindRule frame_pointer_rule_{.kind = UnwindRule::Kind::table,
                                 .base = Register::bp,
                                 .offset = 16,
                                 .saved = {{.name = Register::ip, .offset = -8},
                                           {.name = Register::bp, .offset = -16},
                                           {Register::bx, kLost},
                                           {Register::r12, kLost},
                                           {Register::r13, kLost},
                                           {Register::r14, kLost},
                                           {Register::r15, kLost}}};
  // Lazy binding pushes up to two words over the return address.
  std::array<UnwindRule, 3> plt_rules_{fixed_frame_rule(0, false), fixed_frame_rule(8, false),
                                       fixed_frame_rule(16, false)};
};

}  // namespace

const Architecture& architecture() {
  static const Conventions conventions;
  return conventions;
}

}  // namespace flamewright::x86_64
