#include "analyzer/base/text.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace flamewright {
namespace {

struct CodePoint {
  char32_t value = 0;
  std::size_t length = 0;  // 0 when the bytes are not UTF-8
};

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

CodePoint first_code_point(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC0 || lead >= 0xF8) return {};
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (bytes.size() < length) return {};
  char32_t value = lead & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if (!is_continuation(byte)) return {};
    value = value << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kSmallest[length] || surrogate || value > 0x10FFFF) return {};
  return {value, length};
}

bool is_unprintable(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool reorders_or_breaks_lines = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  const bool forbidden_in_xml = c == 0xFFFE || c == 0xFFFF;
  return control || reorders_or_breaks_lines || forbidden_in_xml;
}

std::string escape_bytes(std::string_view bytes, bool escape_controls) {
  if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const auto [value, length] = first_code_point(bytes);
    if (length > 0 && !(escape_controls && is_unprintable(value))) {
      text += bytes.substr(0, length);
    } else if (length > 1) {
      text += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(value));
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

}  // namespace

std::string printable(std::string_view bytes) { return escape_bytes(bytes, true); }

std::string printable_lines(std::string_view bytes) {
  std::string text;
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    text += printable(bytes.substr(0, end)) + '\n';
  }
  return text + printable(bytes);
}

std::string valid_utf8(std::string_view bytes) { return escape_bytes(bytes, false); }

std::string escape_markup(std::string_view bytes) {
  std::string text = printable(bytes);
  const auto is_markup = [](char c) { return c == '&' || c == '<' || c == '>' || c == '"' || c == '\''; };
  if (std::ranges::none_of(text, is_markup)) return text;
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::size_t count_characters(std::string_view utf8) {
  return utf8.size() - static_cast<std::size_t>(std::ranges::count_if(utf8, is_continuation));
}

std::string elide(std::string_view utf8, std::size_t characters) {
  if (count_characters(utf8) <= characters) return std::string(utf8);
  if (characters == 0) return {};
  std::size_t end = 0;
  for (std::size_t kept = 0; kept + 1 < characters; ++kept) {
    ++end;
    while (is_continuation(utf8[end])) ++end;
  }
  return std::string(utf8.substr(0, end)) + "…";
}

std::string with_commas(std::int64_t number) {
  return fmt::format("{}{}", number < 0 ? "-" : "",
                     fmt::group_digits(number < 0 ? 0 - static_cast<std::uint64_t>(number)
                                                  : static_cast<std::uint64_t>(number)));
}

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

}  // namespace flamewright
