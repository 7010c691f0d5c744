#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/frame.hpp"

// The colours of frames, for every medium. Each fill works on a light and on a dark background.
namespace flamewright {

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;

  std::string hex() const;  // "#rrggbb"
  bool operator==(const Colour&) const = default;
};

// From "#rrggbb".
std::optional<Colour> parse_colour(std::string_view text);

struct LegendEntry {
  std::string label;
  Colour fill;
  std::optional<Colour> underline;
};

struct BoxPaint {
  Colour fill;
  std::optional<Colour> underline;
  const char* mark = "";  // before the label: "+" for new code and "−" for what is gone
};

inline constexpr Colour kRootColour{214, 218, 224};
inline constexpr Colour kMatchColour{255, 221, 51};  // frames that a search found

// User code is blue and kernel code red; threads and markers are neutral. The shade follows from the name
// alone, so a function keeps its colour from picture to picture.
Colour frame_colour(std::string_view name, FrameKind kind);
LegendEntry kind_legend(FrameKind kind);
// The paler shade of a fill that marks an inlined frame.
Colour inlined_colour(Colour fill);

// The greyer shade of a fill that marks a frame in which a thread waited.
Colour waiting_colour(Colour fill);

// A hue for each module, shaded by function. Kernel code stays red, and no other module is.
Colour module_colour(std::string_view module_path, std::string_view name, FrameKind kind);

// The change, as a share of the total, at which a diff's colours are strongest.
inline constexpr double kFullChange = 0.10;
// In a diff the fill tells the change, so kernel frames are underlined in this colour.
inline constexpr Colour kKernelUnderline{212, 110, 104};

// Orange for more and purple for less, on a fixed scale. `change` is a share of the total: 0.03 is 3%
// more. Grey when it is 0 or not `significant`.
Colour change_colour(double change, bool significant = true);
// The scale, with `grey_label` for what is grey, and the kernel's underline.
std::vector<LegendEntry> change_legend(std::string_view grey_label = "within noise");

// Near black or white, whichever reads better on `fill`.
Colour label_colour(Colour fill);
// As WCAG defines it: from 1 to 21.
double contrast_ratio(Colour one, Colour other);

}  // namespace flamewright
