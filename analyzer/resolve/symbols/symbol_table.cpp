#include "analyzer/resolve/symbols/symbol_table.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/symbols/demangle.hpp"

namespace flamewright {
namespace {

// Assembly often leaves sizes out. Such a label is taken to reach the next symbol, but no further than this.
constexpr std::uint64_t kLongestLabel = 4096;
// How many symbols may start inside another before an address behind them goes unnamed.
constexpr std::size_t kMostNested = 64;
constexpr std::size_t kMostAliases = 32;

const ElfSection* linked_section(const ElfFile& elf, const ElfSection& section) {
  const std::size_t link = section.header.sh_link;
  return link != 0 && link < elf.sections().size() ? &elf.sections()[link] : nullptr;
}

// Lower is better: "write" before "__write" before "__GI___libc_write", and "free" before
// "cfree@GLIBC_2.2.5".
auto alias_rank(const std::string& name, std::uint8_t binding) {
  const std::size_t version = name.find('@');
  const bool is_old_version = version != std::string::npos && name.find("@@") == std::string::npos;
  // The vdso's plain names are those of their callers in the C library.
  return std::tuple(name.empty(), !name.starts_with("__vdso_"), binding == STB_LOCAL,
                    name.find_first_not_of('_'), is_old_version, std::min(version, name.size()), name);
}

}  // namespace

SymbolTable::SymbolTable(std::vector<std::shared_ptr<const ElfFile>> files) : files_(std::move(files)) {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    for (const char* name : {".symtab", ".dynsym"}) {
      if (const ElfSection* table = files_[file]->section(name))
        add_symbols(static_cast<std::uint8_t>(file), *table);
    }
  }
  std::ranges::sort(symbols_, {},
                    [](const Symbol& symbol) { return std::pair(symbol.address, symbol.is_label); });
  settle_labels();
  symbols_.shrink_to_fit();
  add_stubs();
}

void SymbolTable::add_symbols(std::uint8_t file, const ElfSection& table) {
  const ElfFile& elf = *files_[file];
  const ElfSection* names = linked_section(elf, table);
  if (names == nullptr) return;
  for (const Elf64_Sym& entry : elf.entries<Elf64_Sym>(table)) {
    const int type = ELF64_ST_TYPE(entry.st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) continue;
    if (entry.st_name == 0 || entry.st_name >= names->header.sh_size ||
        entry.st_shndx >= elf.sections().size())
      continue;
    const ElfSection& home = elf.sections()[entry.st_shndx];
    if ((home.header.sh_flags & SHF_EXECINSTR) == 0 || !home.holds(entry.st_value)) continue;
    // The dynamic table leaves most functions out, so it can't tell where a label's code ends.
    const bool is_label = entry.st_size == 0;
    if (is_label && table.header.sh_type == SHT_DYNSYM) continue;
    const std::uint64_t room = home.header.sh_addr + home.header.sh_size - entry.st_value;
    symbols_.push_back(
        {.address = entry.st_value,
         .name_offset = names->header.sh_offset + entry.st_name,
         .size = static_cast<std::uint32_t>(std::min(room, is_label ? kLongestLabel : entry.st_size)),
         .file = file,
         .binding = static_cast<std::uint8_t>(ELF64_ST_BIND(entry.st_info)),
         .is_label = is_label});
  }
}

void SymbolTable::settle_labels() {
  std::uint64_t covered_to = 0;
  for (Symbol& symbol : symbols_) {
    if (!symbol.is_label) {
      covered_to = std::max(covered_to, symbol.address + symbol.size);
    } else if (symbol.address < covered_to) {
      symbol.size = 0;
    } else if (const auto next = std::ranges::upper_bound(symbols_, symbol.address, {}, &Symbol::address);
               next != symbols_.end()) {
      symbol.size =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(symbol.size, next->address - symbol.address));
    }
  }
  // arm64's "$x" and "$d" only mark where code and data begin.
  std::erase_if(symbols_, [&](const Symbol& symbol) {
    const ElfFile& elf = *files_[symbol.file];
    return symbol.size == 0 || (symbol.is_label && elf.machine() == EM_AARCH64 &&
                                elf.string_at(symbol.name_offset).starts_with('$'));
  });
}

void SymbolTable::add_stubs() {
  const ElfFile& elf = *files_.front();
  const Architecture* architecture = architecture_of(elf.machine());
  if (architecture == nullptr) return;
  absl::flat_hash_map<std::uint64_t, PltEntry> by_slot;
  for (const ElfSection& section : elf.sections()) {
    if (!is_plt_section(section)) continue;
    for (const PltEntry& stub : architecture->plt_entries(elf, section)) by_slot.emplace(stub.slot, stub);
  }
  for (const char* name : {".rela.plt", ".rela.dyn"}) {
    const ElfSection* relocations = elf.section(name);
    if (relocations == nullptr || stubs_.size() >= by_slot.size()) continue;
    const ElfSection* table = linked_section(elf, *relocations);
    const ElfSection* names = table == nullptr ? nullptr : linked_section(elf, *table);
    const auto targets = names == nullptr ? std::vector<Elf64_Sym>() : elf.entries<Elf64_Sym>(*table);
    for (const Elf64_Rela& relocation : elf.entries<Elf64_Rela>(*relocations)) {
      const auto stub = by_slot.find(relocation.r_offset);
      if (stub == by_slot.end()) continue;
      Stub named{.address = stub->second.address, .size = stub->second.size};
      const std::size_t target = ELF64_R_SYM(relocation.r_info);
      if (architecture->kind_of(relocation) == RelocationKind::ifunc) {
        named.ifunc_resolver = static_cast<std::uint64_t>(relocation.r_addend);
      } else if (target != 0 && target < targets.size()) {
        named.name_offset = names->header.sh_offset + targets[target].st_name;
      }
      stubs_.push_back(named);
    }
  }
  std::ranges::sort(stubs_, {}, &Stub::address);
}

// The first of the aliases that start closest before `address` and reach past it.
const SymbolTable::Symbol* SymbolTable::first_covering(std::uint64_t address) const {
  auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  const Symbol* found = nullptr;
  for (std::size_t tried = 0; next != symbols_.begin() && tried < kMostNested; ++tried) {
    --next;
    if (found != nullptr && next->address != found->address) break;
    if (address - next->address < next->size) found = &*next;
  }
  return found;
}

std::string SymbolTable::public_name(const Symbol& first) const {
  const auto rank_of = [&](const Symbol& symbol) {
    return alias_rank(files_[symbol.file]->string_at(symbol.name_offset), symbol.binding);
  };
  auto best = rank_of(first);
  const auto later = std::span(symbols_).subspan(static_cast<std::size_t>(&first - symbols_.data()) + 1);
  for (const Symbol& alias : later.first(std::min(later.size(), kMostAliases))) {
    if (alias.address != first.address) break;
    if (alias.size >= first.size) best = std::min(best, rank_of(alias));
  }
  const std::string& name = std::get<std::string>(best);
  return demangle(name.substr(0, name.find('@')));
}

const SymbolTable::Stub* SymbolTable::stub_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(stubs_, address, {}, &Stub::address);
  return after != stubs_.begin() && address - after[-1].address < after[-1].size ? &after[-1] : nullptr;
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> SymbolTable::function_at(std::uint64_t address) const {
  if (const Stub* stub = stub_at(address)) return std::pair(stub->address, stub->size);
  if (const Symbol* symbol = first_covering(address)) return std::pair(symbol->address, symbol->size);
  return std::nullopt;
}

std::string SymbolTable::name_at(std::uint64_t address) {
  if (const Stub* stub = stub_at(address)) {
    const std::string target = target_name(*stub);
    if (!target.empty()) return target + "@plt";
  }
  const Symbol* symbol = first_covering(address);
  if (symbol == nullptr) return {};
  if (symbol != last_symbol_) last_name_ = public_name(*symbol);
  last_symbol_ = symbol;
  return last_name_;
}

std::vector<std::pair<std::uint64_t, std::uint64_t>> SymbolTable::functions() const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const Symbol& symbol : symbols_) {
    if (ranges.empty() || ranges.back().first != symbol.address)
      ranges.emplace_back(symbol.address, symbol.size);
  }
  return ranges;
}

std::string SymbolTable::target_name(const Stub& stub) const {
  if (stub.name_offset != 0) return demangle(files_.front()->string_at(stub.name_offset));
  const Symbol* ifunc_resolver = first_covering(stub.ifunc_resolver);
  return ifunc_resolver == nullptr ? std::string() : public_name(*ifunc_resolver);
}

}  // namespace flamewright
