#include "analyzer/resolve/x86_64/relocatable_code.hpp"

#include <algorithm>

#include "analyzer/resolve/x86_64/instruction.hpp"

namespace flamewright::x86_64 {
namespace {

bool is_relative_branch(int opcode) {
  return opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb || (opcode & ~0xf) == 0x70 ||
         (opcode & ~0xf) == Instruction::kEscaped + 0x80;
}

// Only a program that is not position-independent has addresses as constants.
bool is_fixed_address(const ElfFile& elf, std::int64_t value) {
  const auto first = std::ranges::find(elf.segments(), PT_LOAD, &Elf64_Phdr::p_type);
  return first != elf.segments().end() && first->p_vaddr != 0 &&
         std::ranges::any_of(elf.segments(), [value](const Elf64_Phdr& segment) {
           return segment.p_type == PT_LOAD &&
                  static_cast<std::uint64_t>(value) - segment.p_vaddr < segment.p_memsz;
         });
}

}  // namespace

std::string relocatable_code(const ElfFile& elf, std::uint64_t address, std::uint64_t size,
                             const std::function<std::string(std::uint64_t)>& name_at) {
  constexpr std::size_t kAddressBytes = 4;
  const std::string code = elf.read_loaded(address, size);
  std::string relocatable;
  for (std::size_t at = 0; at < code.size();) {
    const std::optional<Instruction> instruction = decode(std::string_view(code).substr(at));
    if (!instruction) {
      relocatable += code[at++];
      continue;
    }
    std::string bytes = code.substr(at, instruction->length);
    at += instruction->length;
    const std::uint64_t target = at + static_cast<std::uint64_t>(instruction->immediate);
    if (instruction->address_at != 0)
      bytes.replace(instruction->address_at, kAddressBytes, kAddressBytes, '\0');
    if (is_relative_branch(instruction->opcode)) {
      if (target >= code.size())
        bytes = bytes.substr(0, instruction->immediate_at) + name_at(address + target);
    } else if (is_fixed_address(elf, instruction->immediate)) {
      bytes.resize(instruction->immediate_at);
    } else if (instruction->address_at == 0 && is_fixed_address(elf, instruction->displacement)) {
      bytes.replace(instruction->immediate_at - kAddressBytes, kAddressBytes, kAddressBytes, '\0');
    }
    relocatable += bytes;
  }
  return relocatable;
}

}  // namespace flamewright::x86_64
