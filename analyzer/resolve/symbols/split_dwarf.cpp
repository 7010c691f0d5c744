#include "analyzer/resolve/symbols/split_dwarf.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright {
namespace {

// DWARF 5 names these attributes anew. Before it they were GNU extensions.
Dwarf_Attribute* either_attribute(Dwarf_Die& die, unsigned name, unsigned gnu_name, Dwarf_Attribute& found) {
  return dwarf_attr(&die, dwarf_hasattr(&die, name) != 0 ? name : gnu_name, &found);
}

std::uint64_t split_unit_id(Dwarf_CU* unit) {
  std::uint64_t id = 0;
  dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

std::string_view section_or_empty(const DwarfSections& sections, std::string_view name) {
  const auto found = sections.find(name);
  return found == sections.end() ? std::string_view() : found->second;
}

// The name of a column of a package's index, or null for a section that is not needed.
const char* package_column_name(std::uint32_t column, bool is_dwarf_5) {
  switch (column) {
    case 1:
      return ".debug_info.dwo";
    case 3:
      return ".debug_abbrev.dwo";
    case 6:
      return ".debug_str_offsets.dwo";
    case 8:
      return is_dwarf_5 ? ".debug_rnglists.dwo" : nullptr;
    default:
      return nullptr;
  }
}

// One unit's parts of a package's sections, by its index: see section 7.3.5 of DWARF 5.
DwarfSectionViews unit_in_package(const DwarfSections& package, std::uint64_t id) {
  ByteCursor index(section_or_empty(package, ".debug_cu_index"));
  const bool is_dwarf_5 = index.u32() == 5;
  const std::uint64_t columns = index.u32(), units = index.u32(), slots = index.u32();
  ByteCursor ids(index.take_array(slots, 8));
  ByteCursor rows(index.take_array(slots, 4));
  ByteCursor column_ids(index.take_array(columns, 4));
  ByteCursor offsets(index.take_array(units * columns, 4));
  ByteCursor sizes(index.take_array(units * columns, 4));
  std::uint64_t row = 0;
  while (row == 0 && !ids.at_end()) {
    const std::uint32_t candidate = rows.u32();
    if (ids.u64() == id) row = candidate;
  }
  if (!index.ok() || row == 0 || row > units) return {};
  offsets.skip((row - 1) * columns * 4);
  sizes.skip((row - 1) * columns * 4);
  DwarfSectionViews parts{{".debug_str.dwo", section_or_empty(package, ".debug_str.dwo")}};
  while (!column_ids.at_end()) {
    const char* name = package_column_name(column_ids.u32(), is_dwarf_5);
    const std::uint32_t offset = offsets.u32(), size = sizes.u32();
    if (name != nullptr) parts[name] = ByteCursor(section_or_empty(package, name), offset).take(size);
  }
  return parts;
}

}  // namespace

std::string SplitDwarf::file_name(Dwarf_Die& skeleton) {
  Dwarf_Attribute attribute;
  const char* name =
      dwarf_formstring(either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, attribute));
  return name == nullptr ? "" : name;
}

const DwarfSections& SplitDwarf::package() {
  if (!package_) {
    const auto file =
        first_that_fits({binary_path_ + ".dwp", search_.directory + binary_path_ + ".dwp"}, search_,
                        [](const ElfFile& found) { return found.section(".debug_cu_index") != nullptr; });
    package_ = file ? read_dwarf_sections(*file) : DwarfSections();
  }
  return *package_;
}

// A split unit refers by index to addresses, and before DWARF 5 to range lists, that stay in the binary.
// libdw is given the skeleton's part of those tables as if they were the unit's own.
bool SplitDwarf::link(SplitUnit& unit, DwarfSectionViews sections, Dwarf_Die& skeleton) const {
  if (!sections.contains(".debug_info.dwo")) return false;
  const auto lend = [&](const std::string& section, unsigned base, unsigned gnu_base) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    dwarf_formudata(either_attribute(skeleton, base, gnu_base, attribute), &offset);
    sections[section + ".dwo"] = ByteCursor(section_or_empty(sections_, section), offset).rest();
  };
  lend(".debug_addr", DW_AT_addr_base, DW_AT_GNU_addr_base);
  lend(".debug_ranges", DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
  // With -gsplit-dwarf=single the unit is in an object file, beside its skeleton.
  std::erase_if(sections, [](const auto& section) {
    return section.second.empty() || !section.first.ends_with(".dwo");
  });
  dwarf_lowpc(&skeleton, &unit.skeleton_base);

  Dwarf* dwarf = unit.dwarf.emplace(sections).get();
  std::uint8_t type = 0;
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(dwarf, next, &next, nullptr, &type, &unit.root, nullptr) == 0;) {
    if (type == DW_UT_split_compile && split_unit_id(next) == split_unit_id(skeleton.cu)) return true;
  }
  return false;
}

std::unique_ptr<SplitUnit> SplitDwarf::open(Dwarf_Die& skeleton) {
  auto unit = std::make_unique<SplitUnit>();
  if (link(*unit, unit_in_package(package(), split_unit_id(skeleton.cu)), skeleton)) return unit;

  Dwarf_Attribute attribute;
  const char* built_in = dwarf_formstring(dwarf_attr(&skeleton, DW_AT_comp_dir, &attribute));
  const std::filesystem::path name = file_name(skeleton);
  const std::filesystem::path beside = std::filesystem::path(binary_path_).parent_path();
  const auto fits = [&](const ElfFile& file) {
    unit->dwarf.reset();
    unit->own_sections = read_dwarf_sections(file);
    return link(*unit, views_of(unit->own_sections), skeleton);
  };
  const std::vector<std::string> paths{beside / (built_in == nullptr ? "" : built_in) / name, beside / name,
                                       beside / name.filename()};
  return first_that_fits(paths, search_, fits) ? std::move(unit) : nullptr;
}

}  // namespace flamewright
