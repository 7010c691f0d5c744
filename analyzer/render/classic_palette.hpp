#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/render/palette.hpp"

// The colours that Inferno and flamegraph.pl give, for those who ask for them by name.
// Names here are as in folded stacks, with any suffix such as "_[k]".
namespace flamewright {

std::vector<std::string> classic_palette_names();

// What picks a frame's shade within its hue.
enum class Shading : std::uint8_t {
  random,      // the same sequence in every run
  name_ends,   // --hash: the first and last three bytes, so that like names look alike
  whole_name,  // --deterministic
};

class ClassicPalette {
 public:
  // `name` is one of classic_palette_names().
  ClassicPalette(std::string_view name, Shading shading);

  Colour colour_of(std::string_view frame);

 private:
  std::size_t scheme_;
  Shading shading_;
  std::minstd_rand dice_;
};

struct Gradient {
  Colour top;
  Colour bottom;
};

// "yellow", "blue", "green", "grey" or "#rrggbb".
std::optional<Gradient> parse_background(std::string_view text);
Gradient classic_background(std::string_view palette);

// Red for more and blue for less, at full strength when the change is `greatest` in size.
Colour two_column_colour(std::int64_t change, std::int64_t greatest);

// Redder for a greater share of the picture's width.
Colour diffusion_colour(double share);

// The grey of a frame that only parts others: "-" or "--".
std::optional<Colour> separator_colour(std::string_view frame);

}  // namespace flamewright
