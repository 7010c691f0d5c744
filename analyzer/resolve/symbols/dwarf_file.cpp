#include "analyzer/resolve/symbols/dwarf_file.hpp"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace flamewright {
namespace {

bool is_needed_for_names(std::string_view section) {
  constexpr std::array<std::string_view, 11> kNeeded{"aranges",  "info",     "abbrev",      "line",
                                                     "line_str", "str",      "str_offsets", "addr",
                                                     "ranges",   "rnglists", "cu_index"};
  if (!section.starts_with(".debug_")) return false;
  if (section.ends_with(".dwo")) section.remove_suffix(4);
  return std::ranges::find(kNeeded, section.substr(section.find('_') + 1)) != kNeeded.end();
}

// An ELF file that has a header for each section, and one byte in place of its contents.
std::string elf_headers_for(const DwarfSectionViews& sections) {
  std::vector<Elf64_Shdr> headers(1);
  std::string names(1, '\0');
  for (const auto& [name, contents] : sections) {
    headers.push_back(
        {.sh_name = static_cast<Elf64_Word>(names.size()), .sh_type = SHT_PROGBITS, .sh_size = 1});
    names.append(name).push_back('\0');
  }
  const std::size_t table_size = (headers.size() + 1) * sizeof(Elf64_Shdr);
  headers.push_back(
      {.sh_type = SHT_STRTAB, .sh_offset = sizeof(Elf64_Ehdr) + table_size, .sh_size = names.size()});
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_version = EV_CURRENT,
      .e_shoff = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<Elf64_Half>(headers.size()),
      .e_shstrndx = static_cast<Elf64_Half>(headers.size() - 1)};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header)
      .append(reinterpret_cast<const char*>(headers.data()), table_size)
      .append(names);
}

// libdw's own handler exits.
__attribute__((noreturn)) void throw_out_of_memory() { throw std::bad_alloc(); }

}  // namespace

DwarfSections read_dwarf_sections(const ElfFile& elf) {
  DwarfSections sections;
  for (const ElfSection& section : elf.sections()) {
    const std::string name =
        section.name.starts_with(".zdebug_") ? "." + section.name.substr(2) : section.name;
    if (!is_needed_for_names(name)) continue;
    std::string contents = elf.contents(section);
    if (contents.empty()) continue;
    // A .dwo file has a .debug_info.dwo for each of its type units, besides that of its compilation unit.
    if (const auto [entry, is_new] = sections.try_emplace(name, std::move(contents)); !is_new)
      entry->second += elf.contents(section);
  }
  return sections;
}

DwarfSectionViews views_of(const DwarfSections& sections) { return {sections.begin(), sections.end()}; }

DwarfFile::DwarfFile(const DwarfSectionViews& sections)
    : headers_(elf_headers_for(sections)), handle_(elf_memory(headers_.data(), headers_.size())) {
  errno = 0;
  std::size_t index = 0;
  for (const auto& [name, contents] : sections) {
    Elf_Scn* section = elf_getscn(handle_.get(), ++index);
    // Newer releases of libdw ask for the raw data, and older ones for the converted.
    for (Elf_Data* data : {elf_rawdata(section, nullptr), elf_getdata(section, nullptr)}) {
      if (data == nullptr) throw std::bad_alloc();
      data->d_buf = const_cast<char*>(contents.data());
      data->d_size = contents.size();
    }
  }
  dwarf_ = dwarf_begin_elf(handle_.get(), DWARF_C_READ, nullptr);
  if (dwarf_ != nullptr) {
    dwarf_new_oom_handler(dwarf_, throw_out_of_memory);
  } else if (errno == ENOMEM) {
    throw std::bad_alloc();
  }
}

DwarfFile::~DwarfFile() { dwarf_end(dwarf_); }

}  // namespace flamewright
