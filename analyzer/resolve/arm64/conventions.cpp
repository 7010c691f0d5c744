#include "analyzer/resolve/arm64/conventions.hpp"

#include <algorithm>
#include <array>

#include "analyzer/resolve/arm64/addresses.hpp"
#include "analyzer/resolve/arm64/inferred_rule.hpp"
#include "analyzer/resolve/arm64/instruction.hpp"

namespace flamewright::arm64 {
namespace {

constexpr std::uint32_t kSystemCall = 0xd4000001;         // svc #0
constexpr std::uint32_t kSignalReturn = 0xd2801168;       // mov x8, #139
constexpr std::uint32_t kExit = 0xd2800ba8;               // mov x8, #93
constexpr std::uint32_t kClone = 0xd2801b88;              // mov x8, #220
constexpr std::uint32_t kClone3 = 0xd2803668;             // mov x8, #435
constexpr std::uint32_t kCompareWithZero = 0xf100001f;    // cmp x0, #0
constexpr std::uint32_t kLazyBindingPush = 0xa9bf7bf0;    // stp x16, x30, [sp, #-16]!
constexpr std::uint32_t kClearFramePointer = 0xd280001d;  // mov x29, #0
constexpr std::uint32_t kFiberExit = 0xaa1303e0;          // mov x0, x19, in __startcontext

constexpr std::uint64_t kEveryRegister = (std::uint64_t{2} << kPc) - 1;

// For a function whose return address is still in the link register.
UnwindRule leaf_rule(std::int32_t frame_bytes) {
  return {.kind = UnwindRule::Kind::table,
          .offset = frame_bytes,
          .saved = {{Register::ip, SavedRegister::Where::in_register, Register::lr}}};
}

// The instructions around one.
class Neighbours {
 public:
  Neighbours(const ElfFile& elf, std::uint64_t address) : code_(elf), address_(address) {}

  std::uint32_t operator[](int distance) {
    return code_.at(address_ + static_cast<std::uint64_t>(distance) * kInstructionBytes).word;
  }
  bool has(std::uint32_t word, int first, int last) {
    while (first <= last && (*this)[first] != word) ++first;
    return first <= last;
  }

 private:
  Code code_;
  std::uint64_t address_;
};

class Conventions final : public Architecture {
 public:
  Conventions() : Architecture("aarch64", EM_AARCH64, kEveryRegister) {
    for (unsigned number = 0; number <= kPc; ++number) by_number_[number] = x(number);
  }

  bool has_link_register() const override { return true; }
  bool signs_return_addresses() const override { return true; }
  std::optional<Register> register_numbered(std::uint64_t number) const override {
    return number <= kPc ? by_number_[number] : std::nullopt;
  }
  bool is_callee_saved(Register which) const override {
    return (which >= x(19) && which <= x(28)) || which == kFramePointer || which == Register::sp;
  }
  // DWARF, perf and pt_regs have them in the same order.
  Registers registers_from_pt_regs(std::span<const std::uint64_t> words) const override {
    return registers_by_bit(by_number_, kEveryRegister, words);
  }
  Registers registers_from_perf(std::uint64_t mask, std::span<const std::uint64_t> values) const override {
    return registers_by_bit(by_number_, mask, values);
  }
  bool is_new_thread(const Registers& registers) const override {
    return registers.has(x(0)) && registers[x(0)] == 0;
  }
  bool is_aligned_for_call(std::uint64_t sp) const override { return sp % 16 == 0; }

  const UnwindRule& frame_pointer_rule() const override { return frame_pointer_rule_; }
  std::span<const UnwindRule> plt_rules() const override { return {&plt_rule_, 1}; }
  bool has_frame(const UnwindRule& rule) const override {
    return rule.base != Register::sp || rule.offset > 0;
  }
  // The CFA stays relative to sp, so the sign is a frame record: x29 saved just under the return address.
  bool keeps_frame_pointer(const UnwindRule& rule) const override {
    const auto fp = std::ranges::find(rule.saved, kFramePointer, &SavedRegister::name);
    return fp != rule.saved.end() && std::ranges::any_of(rule.saved, [&](const SavedRegister& saved) {
             return saved.name == Register::ip && saved.where == fp->where &&
                    saved.offset == std::int64_t{fp->offset} + 8;
           });
  }

  // The stack pointer is at the siginfo and ucontext that the kernel saved.
  UnwindRule signal_frame_rule() const override {
    constexpr std::int32_t kFirstRegister = 312;
    UnwindRule rule{.kind = UnwindRule::Kind::table, .is_signal_frame = true};
    for (unsigned number = 0; number <= kPc; ++number)
      rule.saved.push_back(
          {.name = x(number), .offset = kFirstRegister + 8 * static_cast<std::int32_t>(number)});
    return rule;
  }

  // Go saves the return address at the stack pointer, and the frame pointer under it.
  UnwindRule go_frame_rule(std::int32_t size, bool interrupts_caller) const override {
    constexpr std::int32_t kLargestFrame = 1 << 30;
    if (size < 0 || size > kLargestFrame) return {};
    // The signal handler has pushed the link register of the function that it interrupted.
    const std::int32_t frame_bytes = interrupts_caller ? size + 16 : size;
    UnwindRule rule = leaf_rule(frame_bytes);
    if (size > 0)
      rule.saved = {{.name = Register::ip, .offset = -frame_bytes},
                    {.name = kFramePointer, .offset = -frame_bytes - 8}};
    if (interrupts_caller) rule.saved.push_back({.name = Register::lr, .offset = -16});
    return rule;
  }

  std::optional<UnwindRule> rule_over_table(const ElfFile& elf, std::uint64_t next,
                                            bool is_return_address) const override {
    Neighbours code(elf, next & ~(kInstructionBytes - 1));
    // A thread is at the end of the trampoline while the kernel takes the signal frame down.
    for (int start = is_return_address ? 0 : -2; start <= 0; ++start) {
      if (code[start] == kSignalReturn && code[start + 1] == kSystemCall) return signal_frame_rule();
    }
    // musl's threads exit right after the call of their function.
    if (is_return_address) {
      const bool exits = code[0] == kExit && code[1] == kSystemCall && code.has(kClone, -8, -2);
      return exits ? std::optional(UnwindRule{UnwindRule::Kind::outermost}) : std::nullopt;
    }
    if (code.has(kLazyBindingPush, -4, -1)) return leaf_rule(16);
    // Two threads come out of clone, and test its result at once. fork tests for an error instead.
    for (int call = -2; call < 0; ++call) {
      if (code[call] != kSystemCall || (code[call - 1] != kClone && code[call - 1] != kClone3)) continue;
      const bool is_cbz = (code[call + 1] & 0xff00001f) == 0xb4000000;
      if (!is_cbz && code[call + 1] != kCompareWithZero) continue;
      UnwindRule rule = leaf_rule(0);
      rule.kind = UnwindRule::Kind::after_clone;
      return rule;
    }
    return std::nullopt;
  }

  UnwindRule rule_from_code(const ElfFile& elf, std::uint64_t next, bool is_return_address) const override {
    return infer_rule(elf, next & ~(kInstructionBytes - 1), is_return_address);
  }

  bool is_in_entry_code(const ElfFile& elf, std::uint64_t address) const override {
    constexpr std::uint64_t kLongestEntryCode = 64;
    if (elf.entry_point() == 0 || address - elf.entry_point() >= kLongestEntryCode) return false;
    Code code(elf);
    for (std::uint64_t at = elf.entry_point(); at + kInstructionBytes <= address; at += kInstructionBytes) {
      if (code.at(at).is_direct_jump() || code.at(at).is_indirect_jump()) return false;
    }
    return Neighbours(elf, elf.entry_point()).has(kClearFramePointer, 0, 1);
  }

  std::optional<bool> follows_call(const ElfFile& elf, std::uint64_t return_address) const override {
    if (!elf.offset_of(return_address - kInstructionBytes)) return std::nullopt;
    return return_address % kInstructionBytes == 0 &&
           Code(elf).at(return_address - kInstructionBytes).is_call();
  }

  // glibc keeps frame pointers on arm64, so their chain goes on to the outermost frame.
  bool follows_start_of_thread(const ElfFile& /*elf*/, std::uint64_t /*return_address*/) const override {
    return false;
  }

  bool ends_glibc_fiber(const ElfFile& elf, std::uint64_t return_address) const override {
    return Neighbours(elf, return_address).has(kFiberExit, 0, 1);  // bti may come first
  }

  std::vector<PltEntry> plt_entries(const ElfFile& elf, const ElfSection& section) const override {
    return arm64::plt_entries(elf, section);
  }

  RelocationKind kind_of(const Elf64_Rela& relocation) const override {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if (type == R_AARCH64_ABS64 || type == R_AARCH64_GLOB_DAT) return RelocationKind::symbol;
    if (type == R_AARCH64_RELATIVE) return RelocationKind::relative;
    return type == R_AARCH64_IRELATIVE ? RelocationKind::ifunc : RelocationKind::other;
  }

  std::set<std::uint64_t> addresses_taken(const ElfFile& elf, std::uint64_t resolver,
                                          std::uint64_t size) const override {
    return arm64::addresses_taken(*this, elf, resolver, size);
  }
  std::optional<std::uint64_t> probe_point(const ElfFile& /*elf*/, std::uint64_t function) const override {
    return function;
  }
  std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                               const std::function<std::string(std::uint64_t)>& name_at) const override {
    return arm64::relocatable_code(elf, address, size, name_at);
  }

 private:
  std::array<std::optional<Register>, kPc + 1> by_number_;
  // GCC puts the frame record at the bottom of a frame, and Clang near its top.
  UnwindRule frame_pointer_rule_ = without_saved_registers(
      {.kind = UnwindRule::Kind::table,
       .cfa_is_lower_bound = true,
       .base = kFramePointer,
       .offset = 16,
       .saved = {{.name = Register::ip, .offset = -8}, {.name = kFramePointer, .offset = -16}}});
  UnwindRule plt_rule_ = leaf_rule(0);
};

}  // namespace

const Architecture& architecture() {
  static const Conventions conventions;
  return conventions;
}

}  // namespace flamewright::arm64
