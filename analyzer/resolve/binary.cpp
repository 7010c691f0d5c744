#include "analyzer/resolve/binary.hpp"

#include <algorithm>

#include "analyzer/resolve/x86_64/conventions.hpp"

namespace flamewright {

namespace {

// As the loader would map the code at its link-time address, so that a profile's addresses are the file's
// own.
AddressRange code_range(const ElfFile& elf) {
  AddressRange range;
  for (const Elf64_Phdr& segment : elf.segments()) {
    if (!is_code_segment(segment)) continue;
    if (range.limit == 0)
      range = {.start = page_start(segment.p_vaddr), .file_offset = page_start(segment.p_offset)};
    range.limit = page_end(segment.p_vaddr + segment.p_memsz);
  }
  return range;
}

}  // namespace

Binary::Binary(std::string path, std::shared_ptr<const ElfFile> elf, DebugSearch search, bool source_lines)
    : path_(std::move(path)),
      build_id_(elf->build_id()),
      range_(code_range(*elf)),
      search_(std::move(search)),
      source_lines_(source_lines),
      elf_(std::move(elf)),
      symbols_elf_(elf_) {}

Binary::Binary(std::string path, std::string build_id, std::string trouble)
    : path_(std::move(path)),
      build_id_(std::move(build_id)),
      lacks_descriptor_(trouble == kDescriptorShortageAdvice),
      trouble_(std::move(trouble)) {}

std::vector<SymbolizedAddress> Binary::symbolize(std::span<const std::uint64_t> addresses) {
  if (reload_if_written(symbols_elf_)) {
    symbolizer_.reset();
    if (!symbols_elf_)
      trouble_ =
          "The file was overwritten during the recording. Replace files by renaming new ones over them.";
  }
  if (!symbols_elf_) return std::vector<SymbolizedAddress>(addresses.size());
  const DescriptorShortageWatch shortage;
  std::vector<SymbolizedAddress> names;
  trouble_.clear();
  try {
    if (!symbolizer_)
      symbolizer_ = std::make_unique<BinarySymbolizer>(symbols_elf_, found_at_, search_, source_lines_);
    std::vector<std::uint64_t> own(addresses.begin(), addresses.end());
    for (std::uint64_t& address : own) address -= load_bias_;
    // An address below the bias is not in the file, and would break the order.
    if (std::ranges::is_sorted(own)) names = symbolizer_->symbolize(own);
  } catch (const std::bad_alloc&) {
    trouble_ = "Memory ran out while its symbol table was read. Allow more memory.";
  }
  if (shortage.happened()) trouble_ = kDescriptorShortageAdvice;
  // The next profile tries again.
  if (!trouble_.empty()) symbolizer_.reset();
  names.resize(addresses.size());
  return names;
}

std::string Binary::missing_lines_advice() const {
  return symbolizer_ ? symbolizer_->dwarf_problem() : std::string();
}

std::string Binary::missing_symbols_advice() const {
  if (!symbols_elf_ || !trouble_.empty()) return trouble_;
  if (path_ == "[vdso]" || !symbolizer_ || symbolizer_->has_full_symbols()) return {};
  if (search_.index)
    return "No debug file of that build was found. Give its directory to --symbols, or set DEBUGINFOD_URLS.";
  return "Stripped files need their debug packages (on Debian, PACKAGE-dbgsym), or a server in "
         "DEBUGINFOD_URLS. 'flamewright symbolize' can add the symbols later, on any machine.";
}

bool Binary::starts_thread_at(std::uint64_t return_address) {
  if (!elf_) return false;
  const auto [entry, is_new] = thread_starts_.try_emplace(return_address);
  if (is_new) {
    const std::string_view file = module_basename(path_);
    const bool holds_libc = file.starts_with("libc.so") || file.starts_with("libc-2.") ||
                            file.starts_with("libpthread") || elf_->section(".dynsym") == nullptr;
    entry->second = holds_libc && x86_64::follows_start_of_thread(*elf_, return_address);
  }
  return entry->second;
}

// False when the file is unchanged. Otherwise `elf` is parsed again, or null if it is now another build.
bool Binary::reload_if_written(std::shared_ptr<const ElfFile>& elf) const {
  if (!elf || !elf->file().written_since_opening()) return false;
  const DescriptorShortageWatch shortage;
  auto again = ElfFile::parse(elf->file().duplicate());
  if (shortage.happened()) return false;
  elf = again && !build_id_.empty() && again->build_id() == build_id_ ? std::move(again) : nullptr;
  return true;
}

void Binary::check_file() {
  if (reload_if_written(elf_)) drop_unwind_rules();
}

std::size_t Binary::bytes_held() const {
  return (unwind_table_ ? unwind_table_->bytes_held() : 0) + (symbolizer_ ? symbolizer_->bytes_held() : 0) +
         thread_starts_.capacity() * 17;
}

void Binary::drop_unwind_rules() {
  unwind_table_.reset();
  thread_starts_ = {};
}

void Binary::drop_caches() {
  drop_unwind_rules();
  symbolizer_.reset();
}

}  // namespace flamewright
