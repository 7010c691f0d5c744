#include "analyzer/resolve/symbols/source_lines.hpp"

#include <absl/container/flat_hash_map.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <optional>

#include "analyzer/resolve/symbols/demangle.hpp"
#include "analyzer/resolve/symbols/dwarf_file.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostInlinedCalls = 256;

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

std::string_view inherited_text(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return or_empty(dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute)));
}

std::optional<Dwarf_Word> own_number(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? std::optional(value)
                                                                          : std::nullopt;
}

class SourceLineReader {
 public:
  explicit SourceLineReader(std::span<const std::uint64_t> addresses)
      : addresses_(addresses), names_(addresses.size()) {}

  std::vector<AddressNames> read(Dwarf* dwarf) && {
    Dwarf_CU* unit = nullptr;
    while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &unit_, nullptr) == 0) {
      if (unit_.addr != nullptr) read_unit();
    }
    return std::move(names_);
  }

 private:
  enum class Search : std::uint8_t { usual_places, everywhere };

  void read_unit() {
    std::vector<std::size_t> wanted = addresses_within(unit_);
    // Every unit that uses an inline function describes the one copy that the linker kept.
    std::erase_if(wanted, [&](std::size_t index) { return !names_[index].frames.empty(); });
    if (wanted.empty()) return;
    if (dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0) files_ = nullptr;
    walk(Search::usual_places);
    // Lambdas and members of local classes may be described inside types and other functions.
    if (std::ranges::any_of(wanted, [&](std::size_t index) { return names_[index].frames.empty(); })) {
      walk(Search::everywhere);
    }
    for (const std::size_t index : wanted) add_innermost_line(index);
  }

  std::vector<std::size_t> addresses_within(Dwarf_Die& die) const {
    std::vector<std::size_t> indexes;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      if (start <= 1) continue;  // code that the linker left out
      auto address = std::ranges::lower_bound(addresses_, start);
      for (; address != addresses_.end() && *address < end; ++address) {
        indexes.push_back(static_cast<std::size_t>(address - addresses_.begin()));
      }
    }
    std::ranges::sort(indexes);
    indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
    return indexes;
  }

  // An entry to visit, and how many functions and inlined calls around it hold a wanted address.
  struct Pending {
    Dwarf_Die die;
    std::size_t depth;
  };

  void walk(Search search) {
    std::vector<Pending> pending(1);
    if (dwarf_child(&unit_, &pending.back().die) != 0) return;
    while (!pending.empty()) {
      Pending entry = pending.back();
      if (dwarf_siblingof(&entry.die, &pending.back().die) != 0) pending.pop_back();
      const int tag = dwarf_tag(&entry.die);
      bool descend = search == Search::everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module ||
                     (tag == DW_TAG_lexical_block && entry.depth > 0);
      if (tag == DW_TAG_subprogram) entry.depth = 0;
      if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && entry.depth > 0)) {
        const bool added = add_frames(entry.die, entry.depth);
        entry.depth = added ? entry.depth + 1 : 0;
        descend = descend || added;
      }
      Dwarf_Die child;
      if (descend && dwarf_child(&entry.die, &child) == 0) pending.push_back({child, entry.depth});
    }
  }

  bool add_frames(Dwarf_Die& die, std::size_t depth) {
    bool added = false;
    for (const std::size_t index : addresses_within(die)) {
      std::vector<SourceFrame>& frames = names_[index].frames;
      if (frames.size() != depth || depth > kMostInlinedCalls) continue;
      if (depth > 0) {
        const auto file = own_number(die, DW_AT_call_file);
        if (file && files_ != nullptr)
          frames.back().file = full_path(dwarf_filesrc(files_, *file, nullptr, nullptr));
        frames.back().line = static_cast<std::uint32_t>(own_number(die, DW_AT_call_line).value_or(0));
      }
      frames.push_back({.function = function_name(die)});
      added = true;
    }
    return added;
  }

  void add_innermost_line(std::size_t index) {
    Dwarf_Line* row = dwarf_getsrc_die(&unit_, addresses_[index]);
    int line = 0;
    if (row == nullptr || dwarf_lineno(row, &line) != 0) return;
    std::vector<SourceFrame>& frames = names_[index].frames;
    if (frames.empty()) frames.emplace_back();
    frames.back().file = full_path(dwarf_linesrc(row, nullptr, nullptr));
    frames.back().line = static_cast<std::uint32_t>(line);
  }

  std::string full_path(const char* file) {
    const std::string_view path = or_empty(file);
    const std::string_view folder = inherited_text(unit_, DW_AT_comp_dir);
    if (path.empty() || path.starts_with('/') || !folder.starts_with('/')) return std::string(path);
    return std::string(folder).append("/").append(path);
  }

  std::string function_name(Dwarf_Die& die) {
    std::string_view linkage = inherited_text(die, DW_AT_linkage_name);
    if (linkage.empty()) linkage = inherited_text(die, DW_AT_MIPS_linkage_name);
    if (!is_mangled(linkage)) return std::string(inherited_text(die, DW_AT_name));
    const auto [entry, is_new] = demangled_.try_emplace(linkage.data());
    if (is_new) entry->second = demangle(std::string(linkage));
    return entry->second;
  }

  std::span<const std::uint64_t> addresses_;
  std::vector<AddressNames> names_;
  Dwarf_Die unit_{};
  Dwarf_Files* files_ = nullptr;
  absl::flat_hash_map<const void*, std::string> demangled_;
};

}  // namespace

std::vector<AddressNames> read_source_lines(const ElfFile& elf, const ElfFile* shared,
                                            std::span<const std::uint64_t> addresses) {
  std::optional<DwarfFile> shared_dwarf;
  const DwarfFile dwarf(elf);
  if (dwarf.get() == nullptr) return std::vector<AddressNames>(addresses.size());
  if (shared != nullptr && shared_dwarf.emplace(*shared).get() != nullptr)
    dwarf_setalt(dwarf.get(), shared_dwarf->get());
  return SourceLineReader(addresses).read(dwarf.get());
}

}  // namespace flamewright
