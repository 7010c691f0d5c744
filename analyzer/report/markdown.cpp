#include "analyzer/report/markdown.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/text.hpp"

namespace flamewright {

std::string markdown_text(std::string_view bytes) {
  constexpr std::string_view kMarkup = "\\`*_[]<>&~#$!";
  // GitHub finds mentions, issue numbers and addresses after escapes are undone, so those are split instead.
  constexpr std::string_view kWordJoiner = "&#8288;";
  const std::string text = printable(bytes);
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    const bool joined = at + 1 < text.size() && text[at + 1] != ' ';
    if (kMarkup.find(byte) != std::string_view::npos || (at == 0 && (byte == '-' || byte == '+')))
      escaped += '\\';
    if (byte == '.' && escaped.ends_with("www")) escaped += kWordJoiner;
    escaped += byte;
    if (joined && (byte == '@' || byte == '#' || byte == ':')) escaped += kWordJoiner;
  }
  return escaped;
}

std::string markdown_sentence(std::string_view sentence) {
  constexpr std::size_t kSentenceCharacters = 400;
  return markdown_text(elide(printable(sentence), kSentenceCharacters));
}

std::string markdown_folded(std::string_view summary, const std::string& body) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n\n", summary, body);
}

std::string markdown_code(std::string_view bytes) {
  const std::string text = bytes.empty() ? " " : printable(bytes);
  std::size_t longest = 0;
  std::size_t current = 0;
  for (const char byte : text) longest = std::max(longest, current = byte == '`' ? current + 1 : 0);
  return fmt::format("{0}{1}{2}{1}{0}", std::string(longest + 1, '`'), longest > 0 ? " " : "", text);
}

std::string markdown_link(std::string_view label, std::string_view url) {
  constexpr std::string_view kKept = "-._~:/?#@&=+%,;";
  std::string encoded;
  for (const char byte : url) {
    if (absl::ascii_isalnum(static_cast<unsigned char>(byte)) || kKept.find(byte) != std::string_view::npos) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return fmt::format("[{}]({})", markdown_text(label), encoded);
}

std::string markdown_row(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) {
    line += ' ';
    for (const char byte : cell) line.append(byte == '|' ? "\\" : "") += byte;
    line += " |";
  }
  return line + "\n";
}

std::string markdown_header(const std::vector<std::string>& headings, std::string_view alignment) {
  std::string rule = "|";
  for (const char side : alignment) rule += side == 'r' ? " ---: |" : " --- |";
  return markdown_row(headings) + rule + "\n";
}

}  // namespace flamewright
