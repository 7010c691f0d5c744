#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers as text formats write them, kept exact.
namespace flamewright {

// Floating-point output such as 0.30000000000000004 would leave no room in 64 bits for a total, so a number
// that has more than this many decimals, and more than this many digits, is rounded to this many decimals.
inline constexpr int kKeptDecimals = 9;

// digits / 10^scale
struct Decimal {
  std::int64_t digits = 0;
  std::int8_t scale = 0;
  bool rounded = false;    // it had more decimals than are kept
  bool ambiguous = false;  // "1,234", read as 1234
  bool too_large = false;
};

// "12", "+12", "0.25", ".5", "1e3", "1,234,567", "1_000", "0,25", "1.234,5", "0x1f". Empty for anything else.
std::optional<Decimal> parse_decimal(std::string_view text);

// The shortest decimal that reads back as `value`, which must be finite.
Decimal to_decimal(double value);

// later - earlier
Decimal difference(Decimal later, Decimal earlier);

}  // namespace flamewright
