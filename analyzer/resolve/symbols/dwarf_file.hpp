#pragma once

#include <deque>
#include <memory>
#include <string>

#include "analyzer/resolve/elf/elf_file.hpp"

struct Dwarf;

namespace flamewright {

// A file opened with libdw, which sees only the sections that naming needs.
class DwarfFile {
 public:
  // `elf` must outlive this.
  explicit DwarfFile(const ElfFile& elf);
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;
  ~DwarfFile();

  // Null when the file has no usable DWARF.
  Dwarf* get() const { return dwarf_; }

 private:
  std::deque<std::string> sections_;
  ElfHandle handle_;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace flamewright
