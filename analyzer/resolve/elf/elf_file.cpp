#include "analyzer/resolve/elf/elf_file.hpp"

#include <absl/strings/escaping.h>
#include <endian.h>
#include <gelf.h>
#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>

#include "analyzer/base/large_buffer.hpp"
#include "analyzer/base/limits.hpp"
#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright {
namespace {

constexpr std::uint32_t kZstdSection = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
constexpr std::uint64_t kLongestNotes = 65536;
constexpr std::uint64_t kLongestName = 65536;
constexpr std::uint64_t kBestCompression = 1032;  // zlib's limit: a header that claims more is false

std::string decompress_section(std::uint32_t method, std::string_view packed, std::uint64_t size) {
  if (size > limits::kDocumentBytes || size / kBestCompression > packed.size()) return {};
  std::string bytes = buffer_of(size);
  if (method == kZstdSection) {
    if (ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size) return {};
    return bytes;
  }
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (method != ELFCOMPRESS_ZLIB || !inflater ||
      libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), bytes.data(), size, nullptr) !=
          LIBDEFLATE_SUCCESS) {
    return {};
  }
  return bytes;
}

}  // namespace

void ElfCloser::operator()(Elf* elf) const { elf_end(elf); }

std::string to_hex(std::string_view bytes) { return absl::BytesToHexString({bytes.data(), bytes.size()}); }

std::string build_id_in_notes(std::string_view notes) {
  for (ByteCursor cursor(notes); !cursor.at_end();) {
    const auto header = cursor.read<Elf64_Nhdr>();
    const std::string_view owner = cursor.take(header.n_namesz);
    cursor.skip(-header.n_namesz % 4);
    const std::string_view value = cursor.take(header.n_descsz);
    if (header.n_type == NT_GNU_BUILD_ID && ByteCursor(owner).c_string() == "GNU") return to_hex(value);
    cursor.skip(-header.n_descsz % 4);
  }
  return {};
}

std::shared_ptr<const ElfFile> ElfFile::parse(RegularFile file) {
  static const bool libelf_is_ready = elf_version(EV_CURRENT) != EV_NONE;
  const SharedFd fd = file.descriptor();
  if (!fd || !libelf_is_ready) return nullptr;
  auto result = std::make_shared<ElfFile>();
  result->file_ = std::move(file);
  const ElfHandle elf(elf_begin(fd->get(), ELF_C_READ, nullptr));
  GElf_Ehdr header;
  std::size_t segment_count = 0;
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB || elf_getphdrnum(elf.get(), &segment_count) != 0) {
    return nullptr;
  }
  result->machine_ = header.e_machine;
  result->entry_point_ = header.e_entry;
  for (std::size_t index = 0; index < segment_count; ++index) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf.get(), static_cast<int>(index), &segment) == nullptr) break;
    result->segments_.push_back(segment);
  }
  result->read_sections(elf.get());
  result->read_build_id();
  return result;
}

void ElfFile::read_sections(Elf* elf) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return;
  for (Elf_Scn* next = elf_getscn(elf, 0); next != nullptr; next = elf_nextscn(elf, next)) {
    ElfSection& section = sections_.emplace_back();
    if (gelf_getshdr(next, &section.header) == nullptr) continue;
    if (const char* name = elf_strptr(elf, names, section.header.sh_name)) section.name = name;
  }
}

void ElfFile::read_build_id() {
  const auto look_in = [&](std::uint64_t offset, std::uint64_t size) {
    if (build_id_.empty()) build_id_ = build_id_in_notes(file_.read(offset, std::min(size, kLongestNotes)));
  };
  if (const ElfSection* notes = section(".note.gnu.build-id"))
    look_in(notes->header.sh_offset, notes->header.sh_size);
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_NOTE) look_in(segment.p_offset, segment.p_filesz);
  }
}

bool ElfFile::is_program() const {
  const auto first = std::ranges::find(segments_, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  return (first != segments_.end() && first->p_vaddr != 0) ||
         std::ranges::count(segments_, Elf64_Word{PT_INTERP}, &Elf64_Phdr::p_type) != 0;
}

bool ElfFile::has_code() const {
  return sections_.empty() || std::ranges::any_of(sections_, [](const ElfSection& section) {
           return (section.header.sh_flags & SHF_EXECINSTR) != 0 && section.header.sh_type != SHT_NOBITS;
         });
}

const ElfSection* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() || found->header.sh_type == SHT_NOBITS ? nullptr : &*found;
}

std::string ElfFile::contents(const ElfSection& section) const {
  if (section.header.sh_type == SHT_NOBITS) return {};
  std::string bytes = file_.read(section.header.sh_offset, section.header.sh_size);
  ByteCursor cursor(bytes);
  // The older GNU form: a tag, then the size with its high byte first.
  if (section.name.starts_with(".zdebug_") && cursor.take(4) == "ZLIB") {
    const std::uint64_t size = be64toh(cursor.u64());
    return decompress_section(ELFCOMPRESS_ZLIB, cursor.rest(), size);
  }
  if ((section.header.sh_flags & SHF_COMPRESSED) == 0) return bytes;
  const auto header = cursor.read<Elf64_Chdr>();
  return decompress_section(header.ch_type, cursor.rest(), header.ch_size);
}

std::optional<std::uint64_t> ElfFile::offset_of(std::uint64_t address) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t within = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && within < segment.p_filesz) return segment.p_offset + within;
  }
  return std::nullopt;
}

std::string ElfFile::read_loaded(std::uint64_t address, std::uint64_t size) const {
  for (const Elf64_Phdr& segment : segments_) {
    const std::uint64_t within = address - segment.p_vaddr;
    if (segment.p_type != PT_LOAD || within >= segment.p_filesz) continue;
    return file_.read(segment.p_offset + within, std::min(size, segment.p_filesz - within));
  }
  return {};
}

std::string ElfFile::string_at(std::uint64_t offset) const {
  std::string text = file_.read(offset, 256);
  if (text.find('\0') == std::string::npos) text = file_.read(offset, kLongestName);
  return std::string(ByteCursor(text).c_string());
}

std::optional<std::uint64_t> ElfFile::address_of_mapping(std::uint64_t offset, std::uint64_t length) const {
  // lld lets segments share a page of the file, so the mapping's first byte may belong to another one.
  std::optional<std::uint64_t> address;
  std::uint64_t most_shared = 0;
  for (const Elf64_Phdr& segment : segments_) {
    if (!is_code_segment(segment)) continue;
    const std::uint64_t start = std::max(offset, segment.p_offset);
    const std::uint64_t end = std::min(offset + length, segment.p_offset + segment.p_filesz);
    if (end <= start || end - start <= most_shared) continue;
    most_shared = end - start;
    address = segment.p_vaddr - segment.p_offset + offset;
  }
  return address;
}

}  // namespace flamewright
