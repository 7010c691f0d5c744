#include "analyzer/resolve/binary.hpp"

#include "analyzer/resolve/x86_64/conventions.hpp"

namespace flamewright {

Binary::Binary(std::string path, std::shared_ptr<const ElfFile> elf, DebugSearch search, bool source_lines)
    : path_(std::move(path)),
      build_id_(elf->build_id()),
      elf_(std::move(elf)),
      search_(std::move(search)),
      source_lines_(source_lines) {}

Binary::Binary(std::string path, std::string build_id, std::string trouble)
    : path_(std::move(path)), build_id_(std::move(build_id)), trouble_(std::move(trouble)) {}

std::vector<AddressNames> Binary::name(std::span<const std::uint64_t> addresses) {
  check_file();
  if (!elf_) return std::vector<AddressNames>(addresses.size());
  if (!names_) names_ = std::make_unique<BinaryNames>(elf_, path_, search_, source_lines_);
  return names_->name(addresses);
}

std::string Binary::missing_names_advice() const {
  if (!elf_) return trouble_;
  if (path_ == "[vdso]" || !names_ || names_->has_full_symbols()) return {};
  return "Stripped files need their debug packages (on Debian, PACKAGE-dbgsym), or a server in "
         "DEBUGINFOD_URLS.";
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

void Binary::check_file() {
  if (!elf_ || !elf_->file().written_since_opening()) return;
  auto again = ElfFile::parse(elf_->file().duplicate());
  drop_caches();
  elf_ = again && !build_id_.empty() && again->build_id() == build_id_ ? std::move(again) : nullptr;
  if (!elf_)
    trouble_ = "The file was overwritten during the recording. Replace files by renaming new ones over them.";
}

std::size_t Binary::bytes_held() const {
  return (unwind_table_ ? unwind_table_->bytes_held() : 0) + (names_ ? names_->bytes_held() : 0) +
         thread_starts_.capacity() * 17;
}

void Binary::drop_caches() {
  unwind_table_.reset();
  names_.reset();
  thread_starts_ = {};
}

}  // namespace flamewright
