#pragma once

#include <string_view>

#include "analyzer/base/json.hpp"
#include "analyzer/base/output.hpp"

// The frame of a self-contained report page.
//
// page.css styles: .verdict (with .good, .bad or .unsure), .cards > .card, ul.warnings, .panel, .pair, .tag,
// .muted, and in tables .number, .name, .more, .less. page.js gives behaviour to:
//   <table class="sortable">       a click on a heading sorts, by a cell's data-value if it has one
//   <input data-filters="ID">      shows only the rows of that table which hold the text
//   data-graph="ID" data-find=NAME         a click zooms that inline graph to the function, if it is drawn
//   data-graph="ID" data-zoom='["a","b"]'  a click zooms it to that call path
namespace flamewright {

// `body` is a Mustache template for what is in <main>. {{name}} is escaped, and may hold any bytes;
// {{{name}}} is for markup that we made. `values` holds strings, booleans, lists and objects, and an empty
// string counts as false. It needs "page_title", and may have "page_style". The page may load nothing from
// anywhere.
void write_html_page(std::string_view body, const Json& values, Sink& sink);

std::string html_code(std::string_view name);

}  // namespace flamewright
