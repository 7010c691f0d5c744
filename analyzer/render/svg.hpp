#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/base/output.hpp"
#include "analyzer/render/layout.hpp"
#include "analyzer/render/palette.hpp"
#include "analyzer/render/svg_options.hpp"

// Flame graphs as SVG, in the structure that Inferno's have. Every string here may hold any bytes.
namespace flamewright {

// How one box is shown. Its tooltip reads "name (details)".
struct FrameLook {
  std::string name;     // whole: searching and linking go by it
  std::string label;    // shown in the box instead of the name, when not empty
  std::string details;  // "1,200 samples, 12.00%"
  FrameKind kind = FrameKind::user;
  Colour fill;
  std::optional<Colour> underline;
  std::optional<std::string> tooltip;              // replaces the usual one
  std::optional<std::pair<double, double>> sides;  // in a diff: its shares of the totals before and after
  // For the frame's element, which becomes a link when "xlink:href" is among them. Names must be valid in
  // XML.
  std::vector<std::pair<std::string, std::string>> attributes;
};

// `boxes` is a layout from its tree's root.
void write_svg(std::span<const Box> boxes, const std::function<FrameLook(const Box&)>& look_of,
               const SvgOptions& options, Sink& sink);

}  // namespace flamewright
