#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace flamewright {

// Numbered as DWARF numbers them.
enum class Register : std::uint8_t {
  ax,
  dx,
  cx,
  bx,
  si,
  di,
  bp,
  sp,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15,
  ip
};

inline constexpr std::size_t kRegisterCount = 17;
inline constexpr Register kFramePointer = Register::bp;

// Whether the ABI has a called function preserve it.
inline bool is_callee_saved(Register name) {
  using enum Register;
  return name == bx || name == bp || name == sp || (name >= r12 && name <= r15);
}

// A thread's user registers, of which some may be unknown.
class Registers {
 public:
  // The sample_regs_user that asks perf for all of them.
  static constexpr std::uint64_t kPerfMask = 0xff01ff;

  // From PERF_SAMPLE_REGS_USER: one value for each bit of `mask`, lowest bit first.
  static Registers from_perf(std::uint64_t mask, std::span<const std::uint64_t> values);
  // From the 21 words of the kernel's struct pt_regs.
  static Registers from_pt_regs(std::span<const std::uint64_t, 21> words);

  bool has(Register name) const { return (valid_ & bit(name)) != 0; }
  std::uint64_t operator[](Register name) const { return values_[static_cast<std::size_t>(name)]; }

  void set(Register name, std::uint64_t value) {
    values_[static_cast<std::size_t>(name)] = value;
    valid_ |= bit(name);
  }
  void forget(Register name) { valid_ &= ~bit(name); }

 private:
  static constexpr std::uint32_t bit(Register name) { return 1U << static_cast<unsigned>(name); }

  std::array<std::uint64_t, kRegisterCount> values_{};
  std::uint32_t valid_ = 0;
};

}  // namespace flamewright
