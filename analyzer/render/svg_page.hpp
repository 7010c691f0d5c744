#pragma once

#include <string>
#include <vector>

#include "analyzer/render/svg_options.hpp"

namespace flamewright {

// All of an SVG but its frames: where they go, and what stands around them.
class SvgPage {
 public:
  SvgPage(const SvgOptions& options, std::uint32_t rows);

  int frames_width() const { return width_ - 2 * kMargin; }
  int row_top(std::uint32_t depth) const;

  // What goes before the frames, whose weights add up to `total`, and what goes after them.
  std::string opening(std::int64_t total) const;
  std::string closing() const;

 private:
  static constexpr int kMargin = 10;

  std::string id(std::string_view name) const;
  std::string root_element() const;
  std::string background() const;
  std::string heading() const;
  std::string legend() const;
  std::string footing() const;

  const SvgOptions& options_;
  std::uint32_t rows_;
  int width_;
  int line_height_;
  std::vector<std::string> subtitle_lines_;
  std::vector<std::vector<std::string>> caveats_;  // the lines of each
  // From the top edge. Those of text are baselines.
  int title_y_ = 0;
  int subtitle_y_ = 0;
  int legend_y_ = 0;
  int details_y_ = 0;
  int frames_y_ = 0;
  int caveats_y_ = 0;
  int height_ = 0;
};

}  // namespace flamewright
