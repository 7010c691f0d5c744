#include "analyzer/resolve/x86_64/probe_point.hpp"

#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright::x86_64 {

std::optional<std::uint64_t> probe_point(const ElfFile& elf, std::uint64_t function) {
  constexpr std::string_view kVectorPrefixes = "\xc4\xc5\x62";
  constexpr std::uint64_t kLongestLoop = 4096;
  const std::string code = elf.read_loaded(function, kLongestLoop);
  std::size_t point = 0;
  while (point < code.size() && kVectorPrefixes.find(code[point]) != std::string_view::npos) {
    const auto instruction = decode(std::string_view(code).substr(point));
    if (!instruction) return std::nullopt;
    point += instruction->length;
  }
  if (point == 0) return function;
  for (std::size_t at = point; const auto instruction = decode(std::string_view(code).substr(at));) {
    at += instruction->length;
    const std::size_t target = at + static_cast<std::size_t>(instruction->immediate);
    const bool jumps = is_direct_jump(*instruction) || is_conditional_jump(*instruction);
    if (jumps && target != 0 && target <= point) return std::nullopt;
  }
  return function + point;
}

}  // namespace flamewright::x86_64
