#include "analyzer/resolve/x86_64/ifunc.hpp"

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/elf/relocations.hpp"
#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright::x86_64 {

std::set<std::uint64_t> addresses_taken(const Architecture& architecture, const ElfFile& elf,
                                        std::uint64_t resolver, std::uint64_t size) {
  const std::string code = elf.read_loaded(resolver, size);
  const ElfSection* got = elf.section(".got");
  const std::string slots = got == nullptr ? "" : relocated_contents(architecture, elf, *got);
  const bool has_fixed_addresses = !elf.offset_of(0);
  std::set<std::uint64_t> addresses;
  for (std::size_t at = 0; at < code.size();) {
    const auto instruction = decode(std::string_view(code).substr(at));
    // glibc's time and gettimeofday look their implementations up in the vdso, with such a call.
    if (!instruction || (instruction->opcode == 0xff && (instruction->reg & 7) == 2)) return {};
    at += instruction->length;
    const int opcode = instruction->opcode;
    std::uint64_t taken = 0;
    if (instruction->is_rip_relative) {
      const std::uint64_t operand = resolver + at + static_cast<std::uint64_t>(instruction->displacement);
      if (opcode == 0x8d) {  // lea
        taken = operand;
      } else if (got != nullptr && got->holds(operand)) {
        taken = ByteCursor(slots, operand - got->header.sh_addr).u64();
      }
    } else if (has_fixed_addresses && ((opcode & ~7) == 0xb8 || opcode == 0xc7)) {  // mov of a constant
      taken = static_cast<std::uint64_t>(instruction->immediate);
    }
    addresses.insert(taken);
  }
  return addresses;
}

}  // namespace flamewright::x86_64
