#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/elf/go_table.hpp"
#include "analyzer/resolve/symbols/dwarf_process.hpp"
#include "analyzer/resolve/symbols/symbol_table.hpp"
#include "analyzer/resolve/unwind/frame_section.hpp"

namespace flamewright {

// Symbolizes the addresses of one binary from all that can be found for it, and remembers the answers.
// DWARF is large, so it is in memory only during a call.
class BinarySymbolizer {
 public:
  BinarySymbolizer(const std::shared_ptr<const ElfFile>& elf, const std::string& path,
                   const DebugSearch& search, bool source_lines);

  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses);

  // Starts the process that reads DWARF, for the next symbolize(). False when there is none to read.
  bool prefetch_dwarf();

  // The start and size of the function that holds an address, by its symbol or else by its FDE.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> function_at(std::uint64_t address);
  // From the symbol tables alone, which is quick. Empty when unknown.
  std::string symbol_at(std::uint64_t address);

  // Whether more than the exported functions are known.
  bool has_full_symbols() const;
  // Why inlined calls or lines are missing though there is DWARF. Empty when none are.
  const std::string& dwarf_problem() const { return dwarf_problem_; }
  std::size_t bytes_held() const {
    return symbols_.bytes_held() + go_.bytes_held() + (eh_frame_ ? eh_frame_->bytes_held() : 0) +
           answer_bytes_;
  }

 private:
  void look_up(std::span<const std::uint64_t> addresses);

  std::shared_ptr<const ElfFile> elf_;
  std::shared_ptr<const ElfFile> debug_file_;
  DwarfSource dwarf_;  // its file is one of those two, or null
  std::optional<DwarfProcess> dwarf_process_;
  std::string dwarf_problem_;
  SymbolTable symbols_;
  GoTable go_;
  std::optional<FrameSection> eh_frame_;  // for the bounds of functions that have no symbol
  absl::flat_hash_map<std::uint64_t, SymbolizedAddress> answers_;
  std::size_t answer_bytes_ = 0;
};

}  // namespace flamewright
