#include "analyzer/resolve/symbols/binary_symbolizer.hpp"

namespace flamewright {
namespace {

std::vector<std::shared_ptr<const ElfFile>> files_with_symbols(
    const std::shared_ptr<const ElfFile>& elf, const std::shared_ptr<const ElfFile>& debug_file) {
  if (elf->section(".symtab") != nullptr && !debug_file) return {elf};
  const auto other = debug_file ? debug_file : embedded_debug_file(*elf);
  return other ? std::vector{elf, other} : std::vector{elf};
}

bool lacks_debug_data(const ElfFile& elf, bool source_lines) {
  return source_lines ? !elf.has_dwarf() : elf.section(".symtab") == nullptr;
}

}  // namespace

BinarySymbolizer::BinarySymbolizer(const std::shared_ptr<const ElfFile>& elf, const std::string& path,
                                   const DebugSearch& search, bool source_lines)
    : elf_(elf),
      debug_file_(lacks_debug_data(*elf, source_lines) ? find_debug_file(*elf, path, search) : nullptr),
      symbols_(files_with_symbols(elf, debug_file_)),
      go_(*elf) {
  const auto& fullest = debug_file_ ? debug_file_ : elf_;
  if (!source_lines || !fullest->has_dwarf()) return;
  dwarf_ = {fullest, find_shared_debug_file(*fullest, search), path, search};
}

bool BinarySymbolizer::has_full_symbols() const { return debug_file_ || elf_->section(".symtab") != nullptr; }

std::vector<SymbolizedAddress> BinarySymbolizer::symbolize(std::span<const std::uint64_t> addresses) {
  std::vector<std::uint64_t> unknown;
  for (const std::uint64_t address : addresses) {
    if (!answers_.contains(address)) unknown.push_back(address);
  }
  if (!unknown.empty()) look_up(unknown);
  std::vector<SymbolizedAddress> names;
  names.reserve(addresses.size());
  for (const std::uint64_t address : addresses) names.push_back(answers_[address]);
  return names;
}

// Go's own table comes first, as its symbols have suffixes for calling conventions.
std::string BinarySymbolizer::symbol_at(std::uint64_t address) {
  auto go_function = go_.find(address);
  return go_function ? std::move(go_function->name) : symbols_.name_at(address);
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> BinarySymbolizer::function_at(std::uint64_t address) {
  if (const auto symbol = symbols_.function_at(address)) return symbol;
  if (const auto go_function = go_.find(address)) return std::pair(go_function->start, go_function->size);
  if (!eh_frame_) eh_frame_.emplace(*elf_, FrameSection::Format::eh_frame);
  const auto fde = eh_frame_->find(address);
  return fde ? std::optional(std::pair(fde->start, fde->length)) : std::nullopt;
}

bool BinarySymbolizer::prefetch_dwarf() {
  if (dwarf_.file && !dwarf_process_) dwarf_process_.emplace(dwarf_);
  return dwarf_process_.has_value();
}

void BinarySymbolizer::look_up(std::span<const std::uint64_t> addresses) {
  // A debug file that was rewritten no longer matches the places that we noted in it.
  if (debug_file_ && debug_file_->file().written_since_opening()) {
    debug_file_ = nullptr;
    dwarf_ = {};
    dwarf_process_.reset();
    symbols_ = SymbolTable(files_with_symbols(elf_, nullptr));
  }
  auto [names, problem] = prefetch_dwarf() ? dwarf_process_->read(addresses) : SourceLines();
  dwarf_process_.reset();
  if (!problem.empty()) dwarf_problem_ = std::move(problem);
  names.resize(addresses.size());
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    std::string symbol = symbol_at(addresses[index]);
    std::vector<SourceFrame>& frames = names[index].frames;
    if (!symbol.empty()) {
      if (frames.empty()) frames.emplace_back();
      frames.front().function = std::move(symbol);
    }
    if (frames.empty() || frames.front().function.empty()) {
      if (const auto function = function_at(addresses[index])) names[index].function_start = function->first;
    }
    answer_bytes_ += 2 * sizeof(SymbolizedAddress);
    for (const SourceFrame& frame : frames)
      answer_bytes_ += 2 * sizeof frame + frame.function.size() + frame.file.size();
    answers_[addresses[index]] = std::move(names[index]);
  }
}

}  // namespace flamewright
