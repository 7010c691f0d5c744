#include "analyzer/resolve/binary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "analyzer/base/setting.hpp"
#include "analyzer/resolve/architectures.hpp"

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

BinarySymbolizer& Binary::symbolizer() {
  if (!symbolizer_)
    symbolizer_ = std::make_unique<BinarySymbolizer>(symbols_elf_, found_at_, search_, source_lines_);
  return *symbolizer_;
}

// Whatever fails here is tried again, and reported, by symbolize().
bool Binary::prefetch(bool with_dwarf) try {
  const DescriptorShortageWatch shortage;
  if (!symbols_elf_) return false;
  BinarySymbolizer& loaded = symbolizer();
  const bool holds_dwarf = with_dwarf && loaded.prefetch_dwarf();
  if (shortage.happened()) symbolizer_.reset();
  return holds_dwarf;
} catch (const std::bad_alloc&) {
  return false;
}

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
    std::vector<std::uint64_t> own(addresses.begin(), addresses.end());
    for (std::uint64_t& address : own) address -= load_bias_;
    // An address below the bias is not in the file, and would break the order.
    if (std::ranges::is_sorted(own)) names = symbolizer().symbolize(own);
  } catch (const std::bad_alloc&) {
    trouble_ = "Memory ran out while its symbol table was read. Allow more memory.";
  }
  if (shortage.happened()) trouble_ = kDescriptorShortageAdvice;
  // The next profile tries again.
  if (!trouble_.empty()) symbolizer_.reset();
  names.resize(addresses.size());
  return names;
}

std::vector<SymbolizedAddress> Binary::symbolize_without_dwarf(std::span<const std::uint64_t> addresses) {
  std::vector<SymbolizedAddress> names(addresses.size());
  prefetch(false);
  if (!symbolizer_ || symbols_elf_->file().written_since_opening()) return names;
  for (std::size_t index = 0; index < names.size(); ++index)
    names[index].frames.push_back({symbolizer_->symbol_at(addresses[index] - load_bias_)});
  return names;
}

std::string Binary::missing_lines_advice() const {
  return symbolizer_ ? symbolizer_->dwarf_problem() : std::string();
}

std::string Binary::unwinding_advice() const {
  if (!elf_ || architecture_of(elf_->machine()) != nullptr) return {};
  return fmt::format("It is built for a CPU whose stacks can't be unwound (ELF machine {}).",
                     elf_->machine());
}

std::string Binary::missing_symbols_advice() const {
  if (!symbols_elf_ || !trouble_.empty()) return trouble_;
  if (path_ == "[vdso]" || !symbolizer_ || symbolizer_->has_full_symbols()) return {};
  if (search_.index)
    return fmt::format(
        "No debug file of that build was found. Give its directory to {}, or set DEBUGINFOD_URLS.",
        Setting::symbol_paths);
  return "Stripped files need their debug packages (on Debian, PACKAGE-dbgsym), or a server in "
         "DEBUGINFOD_URLS. 'flamewright symbolize' can add the symbols later, on any machine.";
}

std::uint64_t Binary::next_serial() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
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
  if (reload_if_written(elf_)) unwind_table_.reset();
}

std::size_t Binary::bytes_held() const {
  return (unwind_table_ ? unwind_table_->bytes_held() : 0) + (symbolizer_ ? symbolizer_->bytes_held() : 0);
}

void Binary::drop_caches() {
  unwind_table_.reset();
  symbolizer_.reset();
}

}  // namespace flamewright
