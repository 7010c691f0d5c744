#pragma once

#include <optional>
#include <string_view>

#include "analyzer/formats/decimal.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright {

// The line without what surrounds it. Empty for a comment.
inline std::string_view folded_content(std::string_view line) {
  scan::take_prefix(line, "\xef\xbb\xbf");  // left in the middle by joining files
  line = scan::trim(line);
  // A thread may be called "#2".
  const bool comment =
      line.starts_with('#') && (!scan::contains(line, ";") || scan::is_blank(line[1]) || line[1] == '#');
  return comment ? std::string_view() : line;
}

// Removes the last word of `text`, if that is a number with something before it.
inline std::optional<Decimal> take_folded_weight(std::string_view& text) {
  std::string_view rest = text;
  const auto weight = parse_decimal(scan::take_last_word(rest));
  if (!weight || rest.empty()) return std::nullopt;
  text = rest;
  return weight;
}

}  // namespace flamewright
