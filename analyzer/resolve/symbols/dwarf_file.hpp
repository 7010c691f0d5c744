#pragma once

#include <map>
#include <string>
#include <string_view>

#include "analyzer/resolve/elf/elf_file.hpp"

struct Dwarf;

namespace flamewright {

// Contents by section name, such as ".debug_info" or ".debug_info.dwo".
using DwarfSections = std::map<std::string, std::string, std::less<>>;
using DwarfSectionViews = std::map<std::string, std::string_view, std::less<>>;

// Only the sections that symbolization needs, decompressed.
DwarfSections read_dwarf_sections(const ElfFile& elf);
DwarfSectionViews views_of(const DwarfSections& sections);

// Sections opened with libdw. It is never given the file itself, since it would read and inflate every
// section, and open whatever paths they name.
class DwarfFile {
 public:
  // What the views refer to must outlive this, and have a zero byte somewhere after its end, as a
  // std::string does: libdw reads a string up to its zero, wherever that is.
  explicit DwarfFile(const DwarfSectionViews& sections);
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;
  ~DwarfFile();

  // Null when the sections hold no usable DWARF.
  Dwarf* get() const { return dwarf_; }

 private:
  std::string headers_;
  ElfHandle handle_;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace flamewright
