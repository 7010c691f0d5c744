#pragma once

#include <elfutils/libdw.h>

#include <optional>

#include "analyzer/resolve/symbols/debug_files.hpp"
#include "analyzer/resolve/symbols/dwarf_file.hpp"

namespace flamewright {

// The part of a compilation unit that -gsplit-dwarf keeps out of the binary.
struct SplitUnit {
  DwarfSections own_sections;  // empty when they are in a package
  std::optional<DwarfFile> dwarf;
  Dwarf_Die root{};
  Dwarf_Addr skeleton_base = 0;
};

// Finds the split units of one binary, in its .dwp package or in .dwo files. libdw's own search knows neither
// packages nor the target's root.
class SplitDwarf {
 public:
  // `sections` are those that hold the skeletons. All arguments must outlive this, and this the units.
  SplitDwarf(const std::string& binary_path, const DebugSearch& search, const DwarfSections& sections)
      : binary_path_(binary_path), search_(search), sections_(sections) {}

  // Null when there is none with the skeleton's id.
  std::unique_ptr<SplitUnit> open(Dwarf_Die& skeleton);

  static std::string file_name(Dwarf_Die& skeleton);

 private:
  const DwarfSections& package();
  bool link(SplitUnit& unit, DwarfSectionViews sections, Dwarf_Die& skeleton) const;

  const std::string& binary_path_;
  const DebugSearch& search_;
  const DwarfSections& sections_;
  std::optional<DwarfSections> package_;
};

}  // namespace flamewright
