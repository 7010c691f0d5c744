#include "analyzer/resolve/unwind/frame_section.hpp"

#include <dwarf.h>

#include <algorithm>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kLongestRecord = 16 << 20;  // which also leaves out the 64-bit format
constexpr std::uint32_t kDebugFrameCieId = 0xffffffff;

std::uint64_t read_encoded_number(ByteCursor& cursor, std::uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return cursor.u64();
    case DW_EH_PE_uleb128:
      return cursor.uleb();
    case DW_EH_PE_udata2:
      return cursor.u16();
    case DW_EH_PE_udata4:
      return cursor.u32();
    case DW_EH_PE_sleb128:
      return static_cast<std::uint64_t>(cursor.sleb());
    case DW_EH_PE_sdata2:
      return static_cast<std::uint64_t>(cursor.read<std::int16_t>());
    case DW_EH_PE_sdata4:
      return static_cast<std::uint64_t>(cursor.read<std::int32_t>());
    default:
      cursor.fail();
      return 0;
  }
}

void read_augmentation(std::string_view letters, std::string_view data, Cie& cie) {
  ByteCursor cursor(data);
  for (const char letter : letters) {
    if (letter == 'R') cie.pointer_encoding = cursor.u8();
    if (letter == 'L') cursor.skip(1);
    if (letter == 'P') read_encoded_number(cursor, cursor.u8());
    if (letter == 'S') cie.is_signal_frame = true;
  }
}

}  // namespace

FrameSection::FrameSection(const ElfFile& elf, Format format) : elf_(elf), format_(format) {
  if (format == Format::eh_frame && read_header_table()) return;
  if (const ElfSection* section = elf.section(format == Format::eh_frame ? ".eh_frame" : ".debug_frame")) {
    index_whole_section(*section);
  }
}

bool FrameSection::read_header_table() {
  const auto segment = std::ranges::find(elf_.segments(), Elf64_Word{PT_GNU_EH_FRAME}, &Elf64_Phdr::p_type);
  if (segment == elf_.segments().end()) return false;
  const std::string bytes = elf_.read_loaded(segment->p_vaddr, segment->p_filesz);
  ByteCursor cursor(bytes);
  const std::uint8_t version = cursor.u8();
  const std::uint8_t section_encoding = cursor.u8();
  const std::uint8_t count_encoding = cursor.u8();
  if (version != 1 || cursor.u8() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return false;
  read_encoded_number(cursor, section_encoding);
  const std::string_view table =
      cursor.take_array(read_encoded_number(cursor, count_encoding), sizeof(Entry));
  if (table.empty()) return false;
  index_.resize(table.size() / sizeof(Entry));
  std::memcpy(index_.data(), table.data(), table.size());
  if (!std::ranges::is_sorted(index_, {}, &Entry::start)) std::ranges::sort(index_, {}, &Entry::start);
  start_base_ = position_base_ = segment->p_vaddr;
  return true;
}

void FrameSection::index_whole_section(const ElfSection& section) {
  const auto first_load = std::ranges::find(elf_.segments(), Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  if (first_load == elf_.segments().end()) return;
  start_base_ = first_load->p_vaddr;
  position_base_ = format_ == Format::eh_frame ? section.header.sh_addr : 0;
  contents_ = elf_.contents(section);
  for (ByteCursor cursor(contents_); !cursor.at_end(); cursor.skip(cursor.u32())) {
    const auto fde = fde_at(position_base_ + cursor.position());
    // Functions that the linker left out keep their entries, at address 0.
    if (!fde || fde->start == 0 || fde->length == 0) continue;
    index_.push_back(
        {static_cast<std::int32_t>(fde->start - start_base_), static_cast<std::int32_t>(cursor.position())});
  }
  std::ranges::sort(index_, {}, &Entry::start);
  if (format_ == Format::eh_frame) std::string().swap(contents_);
}

// Without its length field.
std::string FrameSection::record_at(std::uint64_t position) const {
  if (!contents_.empty()) {
    ByteCursor cursor(contents_, position - position_base_);
    const std::uint32_t length = cursor.u32();
    return length > kLongestRecord ? std::string() : std::string(cursor.take(length));
  }
  const std::string head = elf_.read_loaded(position, 256);
  ByteCursor cursor(head);
  const std::uint32_t length = cursor.u32();
  if (length <= cursor.rest().size()) return std::string(cursor.take(length));
  return length > kLongestRecord ? std::string() : elf_.read_loaded(position + 4, length);
}

std::optional<Cie> FrameSection::cie_at(std::uint64_t position) const {
  if (last_cie_ && last_cie_->first == position) return last_cie_->second;
  const std::string record = record_at(position);
  ByteCursor cursor(record);
  if (cursor.u32() != (format_ == Format::eh_frame ? 0 : kDebugFrameCieId)) return std::nullopt;
  const std::uint8_t version = cursor.u8();
  const std::string_view augmentation = cursor.c_string();
  if (version >= 4) cursor.skip(2);  // the sizes of an address and of a segment selector
  Cie cie{.code_alignment = cursor.uleb(), .data_alignment = cursor.sleb()};
  cie.return_column = version == 1 ? cursor.u8() : cursor.uleb();
  cie.has_augmentation_data = augmentation.starts_with('z');
  if (cie.has_augmentation_data) {
    read_augmentation(augmentation, cursor.take(cursor.uleb()), cie);
  } else if (augmentation == "S") {
    cie.is_signal_frame = true;
  } else if (!augmentation.empty()) {
    return std::nullopt;
  }
  cie.instructions = cursor.rest();
  if (!cursor.ok()) return std::nullopt;
  return last_cie_.emplace(position, std::move(cie)).second;
}

std::optional<Fde> FrameSection::fde_at(std::uint64_t position) const {
  const std::string record = record_at(position);
  ByteCursor cursor(record);
  const std::uint32_t link = cursor.u32();
  const bool is_eh_frame = format_ == Format::eh_frame;
  if (!cursor.ok() || link == (is_eh_frame ? 0 : kDebugFrameCieId)) return std::nullopt;
  auto cie = cie_at(is_eh_frame ? position + 4 - link : link);
  if (!cie) return std::nullopt;
  Fde fde{.position = position,
          .start = read_encoded_number(cursor, cie->pointer_encoding),
          .length = read_encoded_number(cursor, cie->pointer_encoding)};
  const int relative_to = cie->pointer_encoding & 0xf0;
  if (relative_to == DW_EH_PE_pcrel) fde.start += position + 8;
  if (cie->has_augmentation_data) cursor.skip(cursor.uleb());
  if (!cursor.ok() || (relative_to != DW_EH_PE_pcrel && relative_to != DW_EH_PE_absptr)) return std::nullopt;
  fde.cie = std::move(*cie);
  fde.instructions = cursor.rest();
  return fde;
}

std::optional<Fde> FrameSection::find(std::uint64_t address) const {
  const auto after =
      std::ranges::upper_bound(index_, static_cast<std::int64_t>(address - start_base_), {}, &Entry::start);
  if (after == index_.begin()) return std::nullopt;
  const std::uint64_t position = position_base_ + static_cast<std::uint64_t>(std::prev(after)->position);
  if (!last_fde_ || last_fde_->position != position) last_fde_ = fde_at(position);
  return last_fde_ && address - last_fde_->start < last_fde_->length ? last_fde_ : std::nullopt;
}

}  // namespace flamewright
