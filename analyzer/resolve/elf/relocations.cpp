#include "analyzer/resolve/elf/relocations.hpp"

namespace flamewright {

std::string relocated_contents(const Architecture& architecture, const ElfFile& elf,
                               const ElfSection& section) {
  std::string bytes = elf.contents(section);
  const ElfSection* symbol_table = elf.section(".dynsym");
  const auto symbols =
      symbol_table == nullptr ? std::vector<Elf64_Sym>() : elf.entries<Elf64_Sym>(*symbol_table);
  for (const char* name : {".rela.dyn", ".rela"}) {
    const ElfSection* table = elf.section(name);
    if (table == nullptr) continue;
    for (const Elf64_Rela& relocation : elf.entries<Elf64_Rela>(*table)) {
      auto value = static_cast<std::uint64_t>(relocation.r_addend);
      const std::uint64_t at = relocation.r_offset - section.header.sh_addr;
      if (at >= bytes.size() || bytes.size() - at < sizeof value) continue;
      const RelocationKind kind = architecture.kind_of(relocation);
      const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
      if (kind == RelocationKind::symbol && symbol < symbols.size() &&
          symbols[symbol].st_shndx != SHN_UNDEF) {
        value += symbols[symbol].st_value;
      } else if (kind != RelocationKind::relative) {
        continue;
      }
      std::memcpy(&bytes[at], &value, sizeof value);
    }
  }
  return bytes;
}

}  // namespace flamewright
