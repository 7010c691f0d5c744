#pragma once

#include <map>
#include <set>

#include "analyzer/query/function_table.hpp"
#include "analyzer/render/layout.hpp"
#include "analyzer/render/palette.hpp"

namespace flamewright {

// Chooses the fills of one picture's boxes, for SVG and the viewer alike, and then gives their legend.
class BoxPainter {
 public:
  BoxPainter(const Profile& profile, bool by_module) : profile_(profile), by_module_(by_module) {}

  // Boxes must come depth first, so that those under kOffCpuMarker are known.
  Colour fill(const Box& box, const Function& function, bool inlined = false);
  // The modules that cover the most of the picture, then the kinds of the other boxes.
  std::vector<LegendEntry> legend() const;

 private:
  const Profile& profile_;
  bool by_module_;
  std::map<std::string_view, double> module_areas_;
  std::set<FrameKind> kinds_;
  std::set<FrameKind> waiting_kinds_;
  std::optional<std::uint32_t> off_cpu_depth_;  // of the marker that the last box is under
};

}  // namespace flamewright
