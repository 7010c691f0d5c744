#include "analyzer/resolve/symbols/dwarf_file.hpp"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <array>

namespace flamewright {
namespace {

bool is_needed_for_names(std::string_view section) {
  constexpr std::array<std::string_view, 9> kNeeded{"info",        "abbrev", "line",   "line_str", "str",
                                                    "str_offsets", "addr",   "ranges", "rnglists"};
  if (!section.starts_with(".debug_") && !section.starts_with(".zdebug_")) return false;
  return std::ranges::find(kNeeded, section.substr(section.find('_') + 1)) != kNeeded.end();
}

// libdw reads a string up to its zero, wherever that is. Our own copy of a section has one after its end.
bool may_end_inside_string(const ElfFile& elf, const ElfSection& section) {
  const bool holds_strings = section.name.ends_with("_str") || section.name.ends_with("_info");
  const std::string last = elf.file().read(section.header.sh_offset + section.header.sh_size - 1, 1);
  return holds_strings && last != std::string(1, '\0');
}

}  // namespace

// libdw would read and inflate every section, with zlib, and open whatever path .gnu_debugaltlink names.
// So the headers in memory are changed first: unwanted sections are hidden, and the rest come ready inflated.
DwarfFile::DwarfFile(const ElfFile& elf) : handle_(elf.open_with_libelf()) {
  if (!handle_) return;
  for (std::size_t index = 1; index < elf.sections().size(); ++index) {
    const ElfSection& section = elf.sections()[index];
    Elf_Scn* in_libelf = elf_getscn(handle_.get(), index);
    GElf_Shdr header = section.header;
    if (in_libelf == nullptr) continue;
    if (!is_needed_for_names(section.name)) {
      if (header.sh_type != SHT_STRTAB) header.sh_type = SHT_NOBITS;
    } else if ((header.sh_flags & SHF_COMPRESSED) != 0 || may_end_inside_string(elf, section)) {
      std::string& bytes = sections_.emplace_back(elf.contents(section));
      for (Elf_Data* data : {elf_getdata(in_libelf, nullptr), elf_rawdata(in_libelf, nullptr)}) {
        if (data == nullptr) return;
        data->d_buf = bytes.data();
        data->d_size = bytes.size();
        data->d_type = ELF_T_BYTE;
      }
      header.sh_flags &= ~GElf_Xword{SHF_COMPRESSED};
    }
    if (gelf_update_shdr(in_libelf, &header) == 0) return;
  }
  dwarf_ = dwarf_begin_elf(handle_.get(), DWARF_C_READ, nullptr);
}

DwarfFile::~DwarfFile() { dwarf_end(dwarf_); }

}  // namespace flamewright
