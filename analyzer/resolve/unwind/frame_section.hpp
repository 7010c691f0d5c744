#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {

// What a CIE says for all the functions that refer to it.
struct Cie {
  std::uint64_t code_alignment = 1;
  std::int64_t data_alignment = 1;
  std::uint64_t return_column = 0;  // the number of the register whose rule gives the return address
  std::uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  std::string instructions;
};

// One FDE: how to unwind one function.
struct Fde {
  std::uint64_t position = 0;  // its own address in .eh_frame, or its offset in .debug_frame
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  Cie cie;
  std::string instructions;
};

// Finds FDEs in .eh_frame or .debug_frame. With .eh_frame_hdr, only the entries that are asked for are read.
// For one thread at a time.
class FrameSection {
 public:
  enum class Format : std::uint8_t { eh_frame, debug_frame };

  // `elf` must outlive this. A missing or malformed section finds nothing.
  FrameSection(const ElfFile& elf, Format format);

  std::optional<Fde> find(std::uint64_t address) const;
  std::size_t bytes_held() const { return index_.size() * sizeof(Entry) + contents_.size(); }

 private:
  // As in .eh_frame_hdr: both are relative to a base.
  struct Entry {
    std::int32_t start;
    std::int32_t position;
  };

  bool read_header_table();
  void index_whole_section(const ElfSection& section);
  std::string record_at(std::uint64_t position) const;
  std::optional<Fde> fde_at(std::uint64_t position) const;
  std::optional<Cie> cie_at(std::uint64_t position) const;

  const ElfFile& elf_;
  Format format_;
  std::vector<Entry> index_;
  std::uint64_t start_base_ = 0;
  std::uint64_t position_base_ = 0;
  // Most FDEs share a CIE, and addresses often come in order.
  mutable std::optional<std::pair<std::uint64_t, Cie>> last_cie_;
  mutable std::optional<Fde> last_fde_;
  std::string contents_;  // from position_base_; empty when records are read from the file
};

}  // namespace flamewright
