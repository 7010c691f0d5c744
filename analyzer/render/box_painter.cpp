#include "analyzer/render/box_painter.hpp"

namespace flamewright {

Colour BoxPainter::fill(const Box& box, const Function& function, bool inlined) {
  const std::string_view module = by_module_ && function.kind != FrameKind::kernel
                                      ? profile_.string(profile_.module(function.module).path)
                                      : "";
  if (off_cpu_depth_ >= box.depth) off_cpu_depth_.reset();
  if (function.name == kOffCpuMarker) off_cpu_depth_ = box.depth;
  const bool waits = (off_cpu_depth_ || profile_.metadata().mode == "off-cpu") && module.empty() &&
                     is_code(function.kind) && function.kind != FrameKind::waker;
  if (waits) {
    waiting_kinds_.insert(function.kind == FrameKind::kernel ? FrameKind::kernel : FrameKind::user);
  } else if (module.empty()) {
    kinds_.insert(function.kind);
  } else {
    module_areas_[module_basename(module)] += static_cast<double>(box.width);
  }
  if (inlined && !by_module_) kinds_.insert(FrameKind::inlined);
  const Colour colour = module_colour(module, function.name, function.kind);
  const Colour shade = inlined ? inlined_colour(colour) : colour;
  return waits ? waiting_colour(shade) : shade;
}

std::vector<LegendEntry> BoxPainter::legend() const {
  constexpr std::size_t kMostModules = 7;
  std::vector<std::pair<std::string_view, double>> ranked(module_areas_.begin(), module_areas_.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  ranked.resize(std::min(ranked.size(), kMostModules));
  std::vector<LegendEntry> entries;
  entries.reserve(ranked.size() + kinds_.size());
  for (const auto& [name, area] : ranked)
    entries.push_back({std::string(name), module_colour(name, name, FrameKind::user)});
  for (const FrameKind kind : kinds_) entries.push_back(kind_legend(kind));
  for (const FrameKind kind : waiting_kinds_) {
    const LegendEntry running = kind_legend(kind);
    entries.push_back({running.label + ", waiting", waiting_colour(running.fill)});
  }
  return entries;
}

}  // namespace flamewright
