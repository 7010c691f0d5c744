#pragma once

#include <vector>

#include "analyzer/annotate/annotation.hpp"
#include "gui/models/analysis.hpp"
#include "gui/models/table.hpp"

namespace flamewright::gui {

// From one row of a listing to another. Jumps that overlap have different lanes, the shortest lane 0.
struct Jump {
  std::size_t from = 0;
  std::size_t to = 0;
  int lane = 0;

  bool operator==(const Jump&) const = default;
};

inline constexpr int kJumpLanes = 6;
// The lane of the jumps that found no room. One is drawn only while an end of it is the current row.
inline constexpr int kSpareLane = kJumpLanes;

// Those that stay in the listing.
std::vector<Jump> lay_out_jumps(const std::vector<AnnotatedInstruction>& instructions);

// Column 0 is the total, and kJumpColumn is left empty for the arrows.
inline constexpr int kJumpColumn = 3;
SharedTable instruction_table(const SharedAnalysis& analysis,
                              const std::shared_ptr<const Annotation>& annotation);

}  // namespace flamewright::gui
