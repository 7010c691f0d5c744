#pragma once

#include <string_view>

namespace flamewright {

// JavaScript for a <script> element. It brings every graph before it to life, and defines `flamewright`:
//   flamewright.attach()             the same for graphs added since
//   flamewright.graph(inline_id)     a graph, with search(pattern), find(name), zoomTo([names]) and reset()
std::string_view svg_script();

}  // namespace flamewright
