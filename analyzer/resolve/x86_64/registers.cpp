#include "analyzer/resolve/x86_64/registers.hpp"

#include <optional>

namespace flamewright {

Registers Registers::from_perf(std::uint64_t mask, std::span<const std::uint64_t> values) {
  using enum Register;
  // Bits 9 to 15 are the flags and the segment registers.
  static constexpr std::array<std::optional<Register>, 24> kByBit{
      ax, bx, cx, dx, si, di, bp, sp, ip, {}, {}, {}, {}, {}, {}, {}, r8, r9, r10, r11, r12, r13, r14, r15};
  Registers registers;
  std::size_t next = 0;
  for (std::size_t position = 0; position < kByBit.size() && next < values.size(); ++position) {
    if ((mask >> position & 1) == 0) continue;
    if (kByBit[position]) registers.set(*kByBit[position], values[next]);
    ++next;
  }
  return registers;
}

Registers Registers::from_pt_regs(std::span<const std::uint64_t, 21> words) {
  using enum Register;
  static constexpr std::array kFirstWords{r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di};
  Registers registers;
  for (std::size_t word = 0; word < kFirstWords.size(); ++word) registers.set(kFirstWords[word], words[word]);
  registers.set(ip, words[16]);
  registers.set(sp, words[19]);
  return registers;
}

}  // namespace flamewright
