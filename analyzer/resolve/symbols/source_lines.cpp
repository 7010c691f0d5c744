#include "analyzer/resolve/symbols/source_lines.hpp"

#include <absl/container/flat_hash_map.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "analyzer/base/text.hpp"
#include "analyzer/resolve/symbols/demangle.hpp"
#include "analyzer/resolve/symbols/dwarf_file.hpp"
#include "analyzer/resolve/symbols/split_dwarf.hpp"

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

// The offsets of the DIEs of the units that may hold any of the addresses. Opening a unit is slow, so those
// that .debug_aranges lists are opened only if it says so. Clang lists none by default.
std::vector<Dwarf_Off> units_for(Dwarf* dwarf, Dwarf_Aranges* ranges, std::size_t count,
                                 std::span<const std::uint64_t> addresses) {
  absl::flat_hash_map<Dwarf_Off, bool> listed;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Addr start = 0;
    Dwarf_Word length = 0;
    Dwarf_Off unit = 0;
    if (dwarf_getarangeinfo(dwarf_onearange(ranges, index), &start, &length, &unit) != 0) continue;
    const auto next = std::ranges::lower_bound(addresses, start);
    listed[unit] |= next != addresses.end() && *next - start < length;
  }
  std::vector<Dwarf_Off> units;
  std::size_t header_size = 0;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_nextcu(dwarf, offset, &next, &header_size, nullptr, nullptr, nullptr) == 0; offset = next) {
    const auto found = listed.find(offset + header_size);
    if (found == listed.end() || found->second) units.push_back(offset + header_size);
  }
  return units;
}

class SourceLineReader {
 public:
  SourceLineReader(const DwarfSource& source, const DwarfSections& sections,
                   std::span<const std::uint64_t> addresses)
      : addresses_(addresses),
        names_(addresses.size()),
        split_dwarf_(source.binary_path, source.search, sections) {}

  SourceLines read(Dwarf* dwarf, std::span<const Dwarf_Off> units) && {
    for (const Dwarf_Off offset : units) {
      std::uint8_t type = 0;
      if (dwarf_offdie(dwarf, offset, &unit_) != nullptr &&
          dwarf_cu_info(unit_.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr) == 0)
        read_unit(type == DW_UT_skeleton);
    }
    return {std::move(names_), std::move(problem_)};
  }

 private:
  enum class Search : std::uint8_t { usual_places, everywhere };

  void read_unit(bool is_skeleton) {
    std::vector<std::size_t> wanted = addresses_within(unit_);
    // Every unit that uses an inline function describes the one copy that the linker kept.
    std::erase_if(wanted, [&](std::size_t index) { return !names_[index].frames.empty(); });
    if (wanted.empty()) return;
    errno = 0;
    if (dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0) {
      if (errno == ENOMEM) throw std::bad_alloc();
      files_ = nullptr;
    }
    // A skeleton has the lines, and its split unit the functions.
    const auto split = is_skeleton ? split_dwarf_.open(unit_) : nullptr;
    if (is_skeleton && !split) {
      problem_ = fmt::format(
          "Its split DWARF, such as {}, was not found or is of another build. Keep the .dwo files where they "
          "were built, or put a .dwp file beside the binary.",
          printable(SplitDwarf::file_name(unit_)));
    }
    Dwarf_Die& root = split ? split->root : unit_;
    skeleton_base_ = split ? split->skeleton_base : 0;
    walk(root, Search::usual_places);
    // Lambdas and members of local classes may be described inside types and other functions.
    if (std::ranges::any_of(wanted, [&](std::size_t index) { return names_[index].frames.empty(); })) {
      walk(root, Search::everywhere);
    }
    for (const std::size_t index : wanted) add_innermost_line(index);
    skeleton_base_ = 0;
    if (split) demangled_.clear();  // its keys point into the split unit
  }

  std::vector<std::size_t> addresses_within(Dwarf_Die& die) const {
    std::vector<std::size_t> indexes;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      // libdw does not know a split unit's skeleton, whose address is the base of its range lists.
      if (skeleton_base_ != 0 && base == 0 && dwarf_hasattr(&die, DW_AT_ranges) != 0) {
        start += skeleton_base_;
        end += skeleton_base_;
      }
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

  void walk(Dwarf_Die& root, Search search) {
    std::vector<Pending> pending(1);
    if (dwarf_child(&root, &pending.back().die) != 0) return;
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
    const std::string_view directory = inherited_text(unit_, DW_AT_comp_dir);
    if (path.empty() || path.starts_with('/') || !directory.starts_with('/')) return std::string(path);
    return std::string(directory).append("/").append(path);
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
  std::vector<SymbolizedAddress> names_;
  std::string problem_;
  SplitDwarf split_dwarf_;
  Dwarf_Die unit_{};
  Dwarf_Addr skeleton_base_ = 0;
  Dwarf_Files* files_ = nullptr;
  absl::flat_hash_map<const void*, std::string> demangled_;
};

}  // namespace

SourceLines read_source_lines(const DwarfSource& source,
                              absl::FunctionRef<std::vector<std::uint64_t>()> addresses) {
  const DwarfSections sections = read_dwarf_sections(*source.file);
  const DwarfSections shared_sections = source.shared ? read_dwarf_sections(*source.shared) : DwarfSections();
  const DwarfFile shared(views_of(shared_sections));
  const DwarfFile dwarf(views_of(sections));
  Dwarf_Off second_unit = 0;
  if (dwarf_nextcu(dwarf.get(), 0, &second_unit, nullptr, nullptr, nullptr, nullptr) != 0)
    return {std::vector<SymbolizedAddress>(addresses().size()),
            "Its DWARF is damaged, or has a section over 2 GiB."};
  if (shared.get() != nullptr) dwarf_setalt(dwarf.get(), shared.get());
  Dwarf_Aranges* ranges = nullptr;
  std::size_t range_count = 0;
  if (dwarf_getaranges(dwarf.get(), &ranges, &range_count) != 0) range_count = 0;
  const std::vector<std::uint64_t> wanted = addresses();
  return SourceLineReader(source, sections, wanted)
      .read(dwarf.get(), units_for(dwarf.get(), ranges, range_count, wanted));
}

}  // namespace flamewright
