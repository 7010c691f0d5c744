#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/symbols/binary_symbolizer.hpp"
#include "analyzer/resolve/unwind/unwind_table.hpp"

namespace flamewright {

// A program or a library, shared by the processes that map it. Its file can be read after they have gone and
// after it has been deleted. Several threads may unwind with it while one uses it as a CodeSource.
// check_file() needs the first to pause; bytes_held() and drop_caches() need all to.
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
  std::vector<SymbolizedAddress> symbolize_without_dwarf(std::span<const std::uint64_t> addresses) override;
  bool prefetch(bool with_dwarf) override;
  std::string missing_symbols_advice() const override;
  std::string missing_lines_advice() const override;
  std::string unwinding_advice() const override;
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

  // Whether its code is known to, so that a walk may pass through it without unwind tables.
  bool keeps_frame_pointers() const { return keeps_frame_pointers_; }
  void set_keeps_frame_pointers() { keeps_frame_pointers_ = true; }

  // Null when the file can't be used.
  const ElfFile* elf() const { return elf_.get(); }
  // No other Binary has it, even after this one has gone.
  std::uint64_t serial() const { return serial_; }

  // Gives the result of `use(UnwindTable&)`, from any thread. The file must be usable.
  template <class Use>
  auto with_unwind_table(const Use& use) {
    const std::scoped_lock lock(table_mutex_);
    const DescriptorShortageWatch shortage;
    if (!unwind_table_) unwind_table_ = std::make_unique<UnwindTable>(*elf_);
    auto result = use(*unwind_table_);
    // The file read as empty meanwhile, so what the table has learned is wrong.
    if (shortage.happened()) unwind_table_.reset();
    return result;
  }

  // Stops unwinding with the file if other contents have been written over it.
  void check_file();

  std::size_t bytes_held() const;
  void drop_caches();

 private:
  static std::uint64_t next_serial();
  BinarySymbolizer& symbolizer();
  bool reload_if_written(std::shared_ptr<const ElfFile>& elf) const;

  std::string path_;
  std::string found_at_ = path_;  // debug files may be beside it
  std::string build_id_;
  AddressRange range_{.limit = INT64_MAX};  // without the file, addresses are offsets in it
  bool lacks_descriptor_ = false;
  bool keeps_frame_pointers_ = false;
  std::string trouble_;  // why the file can't be used, or why the last call of symbolize() fell short
  std::string doubt_;
  DebugSearch search_;
  bool source_lines_ = false;
  std::uint64_t load_bias_ = 0;

  std::uint64_t serial_ = next_serial();

  // For unwinding.
  std::shared_ptr<const ElfFile> elf_;
  std::mutex table_mutex_;
  std::unique_ptr<UnwindTable> unwind_table_;

  // Of the thread that symbolizes, as is trouble_. Each finds out for itself that the file was overwritten.
  std::shared_ptr<const ElfFile> symbols_elf_;
  std::unique_ptr<BinarySymbolizer> symbolizer_;
};

}  // namespace flamewright
