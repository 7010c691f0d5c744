#include "analyzer/resolve/symbols/variable_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/resolve/symbols/demangle.hpp"

namespace flamewright {

bool is_in_data(const ElfFile& elf, std::uint64_t address) {
  return std::ranges::any_of(elf.segments(), [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
           address - segment.p_vaddr < segment.p_memsz;
  });
}

VariableTable::VariableTable(const ElfFile& elf) {
  const ElfSection* table =
      elf.section(".symtab") != nullptr ? elf.section(".symtab") : elf.section(".dynsym");
  if (table == nullptr || table->header.sh_link >= elf.sections().size()) return;
  const Elf64_Shdr& names = elf.sections()[table->header.sh_link].header;
  for (const Elf64_Sym& entry : elf.entries<Elf64_Sym>(*table)) {
    if (ELF64_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size != 0 && entry.st_name < names.sh_size)
      variables_.push_back({entry.st_value, entry.st_size, names.sh_offset + entry.st_name});
  }
  std::ranges::stable_sort(variables_, {}, &Variable::address);
}

std::string VariableTable::name_at(const ElfFile& elf, std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(variables_, address, {}, &Variable::address);
  if (after == variables_.begin()) return {};
  const Variable& variable = *std::prev(after);
  const std::uint64_t offset = address - variable.address;
  if (offset >= variable.size) return {};
  const std::string name = demangle(elf.string_at(variable.name_offset));
  return offset == 0 ? name : fmt::format("{}+{:#x}", name, offset);
}

}  // namespace flamewright
