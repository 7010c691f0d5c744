#include "analyzer/report/html_page.hpp"

#include <fmt/format.h>

#include "analyzer/base/installation.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/render/script.hpp"
#include "analyzer/render/svg.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kPageStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kPageScript =
#include "page.js.inc"
    ;

}  // namespace

std::string html_opening(std::string_view title, std::string_view more_style) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}{}</style>
</head>
<body>
<main>
)",
                     escape_markup(title), kPageStyle, more_style);
}

std::string html_closing() {
  return fmt::format("</main>\n<footer>Flamewright {}</footer>\n<script>\n{}{}</script>\n</body>\n</html>\n",
                     version(), svg_script(), kPageScript);
}

}  // namespace flamewright
