#include "analyzer/resolve/x86_64/conventions.hpp"

#include <array>

#include "analyzer/resolve/x86_64/inferred_rule.hpp"
#include "analyzer/resolve/x86_64/instruction.hpp"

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

bool ends_call(const ElfFile& elf, std::uint64_t return_address, bool only_indirect) {
  const std::string code = elf.read_loaded(return_address - kLongestCall, kLongestCall);
  for (std::size_t start = 0; start < code.size(); ++start) {
    const auto call = decode(std::string_view(code).substr(start));
    if (!call || start + call->length != kLongestCall) continue;
    if (call->opcode == 0xff ? (call->reg & 7) == 2 : call->opcode == 0xe8 && !only_indirect) return true;
  }
  return false;
}

}  // namespace

// The stack pointer is at the ucontext that the kernel saved.
UnwindRule signal_frame_rule() {
  using enum Register;
  constexpr std::array kSavedOrder{r8, r9, r10, r11, r12, r13, r14, r15, di, si, bp, bx, dx, ax, cx, sp, ip};
  UnwindRule rule{.kind = UnwindRule::Kind::table, .is_signal_frame = true};
  std::int32_t offset = 40;
  for (const Register name : kSavedOrder) {
    rule.saved.push_back({.name = name, .offset = offset});
    offset += 8;
  }
  return rule;
}

const UnwindRule& frame_pointer_rule() {
  using enum Register;
  constexpr auto kLost = SavedRegister::Where::lost;
  static const UnwindRule rule{.kind = UnwindRule::Kind::table,
                               .base = bp,
                               .offset = 16,
                               .saved = {{.name = ip, .offset = -8},
                                         {.name = bp, .offset = -16},
                                         {bx, kLost},
                                         {r12, kLost},
                                         {r13, kLost},
                                         {r14, kLost},
                                         {r15, kLost}}};
  return rule;
}

UnwindRule rule_from_code(const ElfFile& elf, std::uint64_t next, bool is_return_address) {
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
  if (rule.kind == inferred && (is_near(kGlibcCloneTest) || is_near(kMuslCloneTest))) rule.kind = after_clone;
  return rule;
}

bool is_in_entry_code(const ElfFile& elf, std::uint64_t address) {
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

bool follows_call(const ElfFile& elf, std::uint64_t return_address) {
  return ends_call(elf, return_address, false);
}

bool lacks_call_before(const ElfFile& elf, std::uint64_t return_address) {
  return !follows_call(elf, return_address) &&
         elf.read_loaded(return_address - kLongestCall, kLongestCall).size() == kLongestCall;
}

bool follows_start_of_thread(const ElfFile& elf, std::uint64_t return_address) {
  std::string code = elf.read_loaded(return_address, kStoreThreadResult.size());
  // The compiler may have moved the call out of line.
  if (const auto jump = decode(code); jump && (jump->opcode == 0xe9 || jump->opcode == 0xeb)) {
    code = elf.read_loaded(return_address + jump->length + static_cast<std::uint64_t>(jump->immediate),
                           code.size());
  }
  return (code.starts_with(kExitWithResult) || code == kStoreThreadResult) &&
         ends_call(elf, return_address, true);
}

bool ends_glibc_fiber(const ElfFile& elf, std::uint64_t return_address) {
  constexpr std::size_t kBranchTargetBytes = 4;  // endbr64 may come first
  return elf.read_loaded(return_address, kBranchTargetBytes + kFiberExit.size()).find(kFiberExit) !=
         std::string::npos;
}

bool is_plt_section(const ElfSection& section) {
  return section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt";
}

std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section) {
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
      stubs.push_back({address, size, address + at + static_cast<std::uint64_t>(instruction->displacement)});
      break;
    }
  }
  return stubs;
}

}  // namespace flamewright::x86_64
