#pragma once

#include <elf.h>

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/files/target_root.hpp"

struct Elf;

namespace flamewright {

struct ElfSection {
  std::string name;
  Elf64_Shdr header{};

  bool holds(std::uint64_t address) const { return address - header.sh_addr < header.sh_size; }
};

inline bool is_code_segment(const Elf64_Phdr& segment) {
  return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

// Segments are mapped in whole pages.
inline std::uint64_t page_start(std::uint64_t address) { return address & ~std::uint64_t{4095}; }
inline std::uint64_t page_end(std::uint64_t address) { return page_start(address + 4095); }

struct ElfCloser {
  void operator()(Elf* elf) const;
};
using ElfHandle = std::unique_ptr<Elf, ElfCloser>;

// The GNU build id among ELF notes, in hex.
std::string build_id_in_notes(std::string_view notes);
std::string to_hex(std::string_view bytes);

// The headers of a 64-bit ELF file. All else is read when asked for, and not kept.
class ElfFile {
 public:
  // Null when the file is not one.
  static std::shared_ptr<const ElfFile> parse(RegularFile file);

  const RegularFile& file() const { return file_; }
  const std::string& build_id() const { return build_id_; }
  int machine() const { return machine_; }
  std::uint64_t entry_point() const { return entry_point_; }
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const std::vector<ElfSection>& sections() const { return sections_; }

  // Whether it is an executable, which unlike a library is never unloaded. False for a static PIE.
  bool is_program() const;

  bool has_dwarf() const { return section(".debug_info") != nullptr || section(".zdebug_info") != nullptr; }
  // Whether it has the bytes of its code. A separate debug file has only the headers.
  bool has_code() const;

  // Null when there is none, or when it has no bytes in this file.
  const ElfSection* section(std::string_view name) const;
  // Decompressed. Empty when it can't be read.
  std::string contents(const ElfSection& section) const;

  template <class Entry>
  std::vector<Entry> entries(const ElfSection& section) const {
    const std::string bytes = contents(section);
    std::vector<Entry> table(bytes.size() / sizeof(Entry));
    if (!table.empty()) std::memcpy(table.data(), bytes.data(), table.size() * sizeof(Entry));
    return table;
  }

  // Where in the file a loaded address is.
  std::optional<std::uint64_t> offset_of(std::uint64_t address) const;
  // What is loaded at `address`, cut at the end of its segment.
  std::string read_loaded(std::uint64_t address, std::uint64_t size) const;
  // The zero-terminated string at a place in the file.
  std::string string_at(std::uint64_t offset) const;

  // The address that the headers give to the first byte of an executable mapping of part of the file.
  std::optional<std::uint64_t> address_of_mapping(std::uint64_t offset, std::uint64_t length) const;

 private:
  void read_sections(Elf* elf);
  void read_build_id();

  RegularFile file_;
  std::string build_id_;
  int machine_ = EM_NONE;
  std::uint64_t entry_point_ = 0;
  std::vector<Elf64_Phdr> segments_;
  std::vector<ElfSection> sections_;
};

}  // namespace flamewright
