#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

// Small steps for taking lines of text apart.
namespace flamewright::scan {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_hex_digit(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }

constexpr bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}
constexpr bool all_hex_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_hex_digit);
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr std::string_view trim_start(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) { return trim_start(trim_end(text)); }

// Each take_ function removes from `text` what it returns, and the separator.

constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

constexpr std::string_view take_line(std::string_view& text) { return take_until(text, '\n'); }

// `text` must not start with a blank.
constexpr std::string_view take_word(std::string_view& text) {
  std::size_t end = 0;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(0, end);
  text = trim_start(text.substr(end));
  return word;
}

// `text` must not end with a blank.
constexpr std::string_view take_last_word(std::string_view& text) {
  std::size_t start = text.size();
  while (start > 0 && !is_blank(text[start - 1])) --start;
  const std::string_view word = text.substr(start);
  text = trim_end(text.substr(0, start));
  return word;
}

// Empty unless all of `text` is a number that fits.
template <class Integer>
std::optional<Integer> integer(std::string_view text, int base = 10) {
  Integer value{};
  const char* const start = text.data();
  const auto [end, error] = std::from_chars(start, start + text.size(), value, base);
  return error == std::errc() && end == start + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace flamewright::scan
