#pragma once

#include <optional>
#include <string_view>

namespace flamewright::svg {

// What 100% stands for. Percentages have four decimals and pixels one, so both are exact to a tenth of a
// unit.
inline constexpr double kFullWidth = 100'000;

// A length in any unit, in pixels. Empty when it is malformed.
std::optional<double> parse_length(std::string_view text);

}  // namespace flamewright::svg
