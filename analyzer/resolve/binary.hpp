#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/symbols/binary_symbolizer.hpp"
#include "analyzer/resolve/unwind/unwind_table.hpp"

namespace flamewright {

// A program or a library, shared by the processes that map it. Its file can be read after
// they have gone and after it has been deleted. One thread may unwind with it while another uses it as a
// CodeSource; only bytes_held() and drop_caches() need both to pause.
class Binary final : public CodeSource {
 public:
  Binary(std::string path, std::shared_ptr<const ElfFile> elf, DebugSearch search, bool source_lines);
  // One whose file can't be used. `trouble` says why, and what to do.
  Binary(std::string path, std::string build_id, std::string trouble);

  std::string_view path() const override { return path_; }
  std::string_view build_id() const override { return build_id_; }
  FrameType type() const override { return FrameType::of(FrameKind::user); }
  AddressRange range() const override { return range_; }
  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) override;
  std::string missing_symbols_advice() const override;
  std::string missing_lines_advice() const override;
  std::string doubt() const override { return doubt_; }
  void set_doubt(std::string doubt) { doubt_ = std::move(doubt); }

  // For a stored profile: where the file is now, and what to take from the profile's addresses to get its
  // own.
  void set_found_at(std::string path, std::uint64_t load_bias) {
    found_at_ = std::move(path);
    load_bias_ = load_bias;
  }

  // Whether the file was not opened only because no descriptor was left, so that another try may succeed.
  bool lacks_descriptor() const { return lacks_descriptor_; }
  // For rules that were worked out while the file could not be read.
  void drop_unwind_rules();

  // Both are null when the file can't be used.
  const ElfFile* elf() const { return elf_.get(); }
  UnwindTable* unwind_table() {
    if (!unwind_table_ && elf_) unwind_table_ = std::make_unique<UnwindTable>(*elf_);
    return unwind_table_.get();
  }

  // Whether this is the C library's call of main or of a thread's function.
  bool starts_thread_at(std::uint64_t return_address);

  // Stops unwinding with the file if other contents have been written over it.
  void check_file();

  std::size_t bytes_held() const;
  void drop_caches();

 private:
  bool reload_if_written(std::shared_ptr<const ElfFile>& elf) const;

  std::string path_;
  std::string found_at_ = path_;  // debug files may be beside it
  std::string build_id_;
  AddressRange range_{.limit = INT64_MAX};  // without the file, addresses are offsets in it
  bool lacks_descriptor_ = false;
  std::string trouble_;  // why the file can't be used, or why the last call of symbolize() fell short
  std::string doubt_;
  DebugSearch search_;
  bool source_lines_ = false;
  std::uint64_t load_bias_ = 0;

  // Of the thread that unwinds.
  std::shared_ptr<const ElfFile> elf_;
  std::unique_ptr<UnwindTable> unwind_table_;
  absl::flat_hash_map<std::uint64_t, bool> thread_starts_;

  // Of the thread that symbolizes, as is trouble_. Each finds out for itself that the file was overwritten.
  std::shared_ptr<const ElfFile> symbols_elf_;
  std::unique_ptr<BinarySymbolizer> symbolizer_;
};

}  // namespace flamewright
