#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flamewright {

// x86-64's, numbered as DWARF numbers them. arm64 has `sp`, `ip`, `lr`, `bp` for x29, and the rest by
// arm64::x().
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
  ip,
  lr = 30,  // the link register, in which a call leaves its return address
};

inline constexpr std::size_t kRegisterCount = 33;
inline constexpr Register kFramePointer = Register::bp;

// A thread's user registers, of which some may be unknown.
class Registers {
 public:
  bool has(Register name) const { return (valid_ & bit(name)) != 0; }
  std::uint64_t operator[](Register name) const { return values_[static_cast<std::size_t>(name)]; }

  void set(Register name, std::uint64_t value) {
    values_[static_cast<std::size_t>(name)] = value;
    valid_ |= bit(name);
  }
  void forget(Register name) { valid_ &= ~bit(name); }

 private:
  static constexpr std::uint64_t bit(Register name) {
    return std::uint64_t{1} << static_cast<unsigned>(name);
  }

  std::array<std::uint64_t, kRegisterCount> values_{};
  std::uint64_t valid_ = 0;
};

}  // namespace flamewright
