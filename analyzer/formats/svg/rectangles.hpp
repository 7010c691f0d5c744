#pragma once

#include <libxml/tree.h>

#include <vector>

namespace flamewright::svg {

// What 100% stands for. Percentages have four decimals and pixels one, so both are exact to a tenth of a
// unit.
inline constexpr double kFullWidth = 100'000;

struct Rectangle {
  xmlNode* element = nullptr;
  double x = 0;
  double y = 0;
  double width = 0;
};

// Every <rect> that is drawn, with its lengths in any unit resolved. Those with a malformed one are left out.
std::vector<Rectangle> find_rectangles(xmlNode* root);

}  // namespace flamewright::svg
