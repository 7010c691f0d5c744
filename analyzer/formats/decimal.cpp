#include "analyzer/formats/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "analyzer/formats/input/scan.hpp"
#include "analyzer/model/metric.hpp"

namespace flamewright {
namespace {

// The digits of "1,234,567" or of "12,34,567". Empty when separators are misplaced.
std::optional<std::string> without_grouping(std::string_view text) {
  const std::size_t first = text.find_first_not_of("0123456789");
  if (first == std::string_view::npos) return std::string(text);
  const char separator = text[first];
  if (!scan::contains(",._'", {&separator, 1}) || first == 0 || first > 3 || text.front() == '0' ||
      text.size() - text.rfind(separator) != 4) {
    return std::nullopt;
  }
  std::string digits(scan::take_until(text, separator));
  while (!text.empty()) {
    const std::string_view group = scan::take_until(text, separator);
    if (group.size() < 2 || group.size() > 3 || !scan::all_digits(group)) return std::nullopt;
    digits += group;
  }
  return digits;
}

// `digits` * 10^exponent
Decimal scaled_decimal(std::string digits, int exponent) {
  Decimal number;
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return number;
  for (; digits.ends_with('0'); ++exponent) digits.pop_back();
  bool round_up = false;
  if (-exponent > kMaxScale || (-exponent > kKeptDecimals && std::ssize(digits) > kKeptDecimals)) {
    const std::ptrdiff_t kept = std::ssize(digits) + exponent + kKeptDecimals;
    round_up = kept >= 0 && digits[static_cast<std::size_t>(kept)] >= '5';
    digits.resize(static_cast<std::size_t>(std::max<std::ptrdiff_t>(kept, 0)));
    exponent = -kKeptDecimals;
    number.rounded = true;
  }
  for (; exponent > 0 && digits.size() < 20; --exponent) digits += '0';
  const auto value = scan::integer<std::int64_t>('0' + digits);
  if (!value || __builtin_add_overflow(*value, round_up ? 1 : 0, &number.digits)) return {.too_large = true};
  for (; exponent < 0 && number.digits % 10 == 0; ++exponent) number.digits /= 10;
  number.scale = static_cast<std::int8_t>(-exponent);
  return number;
}

std::optional<Decimal> parse_unsigned_decimal(std::string_view text) {
  if (scan::take_prefix(text, "0x")) {
    const auto value = scan::all_hex_digits(text) ? scan::integer<std::int64_t>(text, 16) : std::nullopt;
    return value ? std::optional(Decimal{*value}) : std::nullopt;
  }
  int exponent = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view written = text.substr(mark + 1);
    scan::take_prefix(written, "+");
    const auto value = scan::integer<std::int16_t>(written);
    if (!value) return std::nullopt;
    exponent = *value;
    text = text.substr(0, mark);
  }
  // The last point or comma marks the decimals, unless it is one of several or a comma before three digits.
  std::string_view fraction;
  bool ambiguous = false;
  if (const std::size_t mark = text.find_last_of(".,");
      mark != std::string_view::npos && text.find(text[mark]) == mark) {
    ambiguous = text[mark] == ',' && without_grouping(text);
    if (!ambiguous) {
      fraction = text.substr(mark + 1);
      text = text.substr(0, mark);
    }
  }
  auto digits = without_grouping(text);
  if (!digits || !scan::all_digits(digits->append(fraction))) return std::nullopt;
  Decimal number = scaled_decimal(*digits, exponent - static_cast<int>(fraction.size()));
  number.ambiguous = ambiguous;
  return number;
}

}  // namespace

std::optional<Decimal> parse_decimal(std::string_view text) {
  constexpr std::size_t kLongestNumber = 400;
  if (const auto plain = scan::integer<std::int64_t>(text)) return Decimal{*plain};
  const bool negative = scan::take_prefix(text, "-");
  if (!negative) scan::take_prefix(text, "+");
  if (text.empty() || text.size() > kLongestNumber ||
      !(scan::is_digit(text.front()) || text.front() == '.')) {
    return std::nullopt;
  }
  auto number = parse_unsigned_decimal(text);
  if (number && negative) number->digits = -number->digits;
  return number;
}

Decimal to_decimal(double value) { return parse_decimal(fmt::to_string(value)).value(); }

Decimal difference(Decimal later, Decimal earlier) {
  const auto widened = [](Decimal number) {
    __extension__ __int128 wide = number.digits;
    for (int missing = kMaxScale - number.scale; missing > 0; --missing) wide *= 10;
    return wide;
  };
  const auto gap = widened(later) - widened(earlier);
  Decimal result = scaled_decimal(fmt::to_string(gap < 0 ? -gap : gap), -kMaxScale);
  if (gap < 0) result.digits = -result.digits;
  result.too_large = result.too_large || later.too_large || earlier.too_large;
  result.rounded = result.rounded || later.rounded || earlier.rounded;
  return result;
}

}  // namespace flamewright
