#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/render/palette.hpp"

namespace flamewright {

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

}  // namespace flamewright
