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
  std::optional<std::string> tooltip;  // replaces the usual one
  // For the frame's element, which becomes a link when "xlink:href" is among them. Names must be valid in
  // XML.
  std::vector<std::pair<std::string, std::string>> attributes;
};

struct SvgOptions {
  std::string title = "Flame Graph";
  std::string subtitle;
  std::vector<LegendEntry> legend;
  std::vector<std::string> caveats;  // sentences under the graph: lost samples, cut stacks
  bool frames_left_out = false;      // so the share that a search finds is shown as a lower bound
  std::string notes;                 // kept in the file, not shown
  std::string name_type;             // stands before the name of the frame under the pointer

  // Empty for a file of its own. Otherwise the graph is an element for an HTML page, and its ids start with
  // this and a hyphen. That page must hold svg_script() once, after its graphs.
  std::string inline_id;
  // Inline graphs of one group zoom and search together, by call path.
  std::string link_group;

  std::optional<int>
      width;  // pixels. Without it the picture is 1200 wide, and its script fits it to the window
  int frame_height = 18;
  int font_size = 12;
  double font_width = 0.602;     // of a character, as a share of the font's size
  std::string font_family;       // of labels; empty for a monospace one
  bool inverted = false;         // the root at the top
  bool keep_label_ends = false;  // a label that is too long loses its start, not its end

  Colour background_top{255, 255, 255};
  Colour background_bottom{255, 255, 255};
  std::optional<Colour> text_colour;  // of the title and the buttons
  std::optional<Colour> outline;
  Colour match_colour = kMatchColour;

  bool script = true;
  bool indented = false;
};

// `boxes` is a layout from its tree's root.
void write_svg(std::span<const Box> boxes, const std::function<FrameLook(const Box&)>& look_of,
               const SvgOptions& options, Sink& sink);

// JavaScript for a <script> element. It brings every graph before it to life, and defines `flamewright`:
//   flamewright.attach()             the same for graphs added since
//   flamewright.graph(inline_id)     a graph, with search(pattern), find(name), zoomTo([names]) and reset()
std::string_view svg_script();

}  // namespace flamewright
