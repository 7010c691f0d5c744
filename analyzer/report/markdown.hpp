#pragma once

#include <string>
#include <string_view>
#include <vector>

// GitHub's Markdown. Whatever bytes go in stay text: no markup, no table break, no link and no @-mention.
namespace flamewright {

// GitHub takes 65,536 characters. Bytes are never fewer, and whoever posts it may add a line.
inline constexpr std::size_t kCommentBytes = 64'000;

// For prose, in a paragraph or a table.
std::string markdown_text(std::string_view bytes);

// The same, cut to a few lines.
std::string markdown_sentence(std::string_view sentence);

// Hidden until it is clicked. Both are Markdown already.
std::string markdown_folded(std::string_view summary, const std::string& body);

// A code span, for names. In a table, pass it through markdown_row().
std::string markdown_code(std::string_view bytes);

std::string markdown_link(std::string_view label, std::string_view url);

// One line of a table, from cells that are Markdown already.
std::string markdown_row(const std::vector<std::string>& cells);

// A table's first two lines. `alignment` has an 'l' or an 'r' for each heading.
std::string markdown_header(const std::vector<std::string>& headings, std::string_view alignment);

}  // namespace flamewright
