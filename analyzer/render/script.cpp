#include "analyzer/render/script.hpp"

namespace flamewright {

std::string_view svg_script() {
  return "(function() {\n'use strict';\n"
  // clang-format off
#include "script/frames.js.inc"
#include "script/text_layout.js.inc"
#include "script/view.js.inc"
#include "script/controls.js.inc"
         // clang-format on
         "})();\n";
}

}  // namespace flamewright
