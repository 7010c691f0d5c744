#include <algorithm>

#include "analyzer/formats/chunks.hpp"
#include "analyzer/formats/folded/folded.hpp"
#include "analyzer/formats/folded/folded_line.hpp"

namespace flamewright {
namespace {

// "2026-03-01 ...", "14:00:02 ..." or "[2026-03-01T14:00:02Z] ...", as in a log.
bool starts_with_timestamp(std::string_view text) {
  scan::take_prefix(text, "[");
  const auto digits_at = [&](std::size_t start, std::size_t count) {
    return text.size() > start + count && scan::all_digits(text.substr(start, count));
  };
  const bool date = digits_at(0, 4) && digits_at(5, 2) && digits_at(8, 2) && text[4] == text[7] &&
                    (text[4] == '-' || text[4] == '/');
  const bool time = digits_at(0, 2) && digits_at(3, 2) && digits_at(6, 2) && text[2] == ':' && text[5] == ':';
  return date || time;
}

// Tells a stack of one frame from a row of a table, a setting or a sentence that ends in a number.
bool could_be_one_frame(std::string_view text) {
  constexpr std::ptrdiff_t kMostPlainWords = 4;
  take_folded_weight(text);  // the first of two columns
  std::string_view rest = text;
  const std::string_view first_word = scan::take_word(rest);
  if (parse_decimal(first_word) && !(rest.empty() && first_word.starts_with("0x"))) return false;
  if (scan::contains(text, "  ") || scan::contains(text, "\t")) return false;
  if (text.ends_with(" =") || text.ends_with(':') || text.ends_with(',')) return false;
  return std::ranges::count(text, ' ') < kMostPlainWords ||
         text.find_first_of("(<") != std::string_view::npos;
}

}  // namespace

Confidence sniff_folded(std::string_view head) {
  // Keeps the time that sniffing takes from growing with a head of short lines.
  constexpr int kEnoughLines = 2'000;
  if (head.size() == Input::kHeadBytes) head = head.substr(0, whole_lines(head));
  int lines = 0;
  int deep_stacks = 0;
  int single_frames = 0;
  while (!head.empty() && (lines < kEnoughLines || deep_stacks == 0)) {
    std::string_view line = folded_content(scan::take_line(head));
    if (line.empty()) continue;
    ++lines;
    if (!take_folded_weight(line) || starts_with_timestamp(line)) continue;
    if (scan::contains(line, ";")) {
      ++deep_stacks;
    } else if (could_be_one_frame(line)) {
      ++single_frames;
    }
  }
  // With only comments so far, or one very long line, reading on is the way to find out.
  if (lines == 0) return Confidence::doubtful;
  if (2 * (deep_stacks + single_frames) >= lines) return Confidence::likely;
  return deep_stacks > 0 ? Confidence::doubtful : Confidence::none;
}

}  // namespace flamewright
