#pragma once

#include <string>
#include <string_view>

// The frame of a self-contained report page. Escape what goes into it with escape_markup().
//
// page.css styles: .verdict (with .good, .bad or .unsure), .cards > .card, ul.warnings, .panel, .pair, .tag,
// .muted, and in tables .number, .name, .more, .less. page.js gives behaviour to:
//   <table class="sortable">       a click on a heading sorts, by a cell's data-value if it has one
//   <input data-filters="ID">      shows only the rows of that table which hold the text
//   data-graph="ID" data-find=NAME         a click finds that function in that inline graph
//   data-graph="ID" data-zoom='["a","b"]'  a click zooms it to that call path
namespace flamewright {

// Up to and including <main>. The page may load nothing from anywhere.
std::string html_opening(std::string_view title, std::string_view more_style = {});

// From </main> on, with the scripts for the page and for its inline flame graphs.
std::string html_closing();

}  // namespace flamewright
