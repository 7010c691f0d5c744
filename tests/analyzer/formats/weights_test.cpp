#include "analyzer/formats/weights.hpp"

#include <gtest/gtest.h>

#include <map>

namespace flamewright {
namespace {

std::string read_number(std::string_view text) {
  const auto number = parse_decimal(text);
  if (!number) return "no number";
  if (number->too_large) return "too large";
  return format_decimal(number->digits, number->scale) + (number->rounded ? " rounded" : "") +
         (number->ambiguous ? " ambiguous" : "");
}

TEST(Weights, AnyWayOfWritingANumber) {
  const std::map<std::string, std::string> cases{{"007", "7"},
                                                 {"+7", "7"},
                                                 {"-7", "-7"},
                                                 {"7.", "7"},
                                                 {"7.000", "7"},
                                                 {".5", "0.5"},
                                                 {"1.234", "1.234"},
                                                 {"1e3", "1000"},
                                                 {"1.5E+3", "1500"},
                                                 {"25e-3", "0.025"},
                                                 {"1e-12", "0.000000000001"},
                                                 {"0x1f", "31"},
                                                 {"1,234,567", "1234567"},
                                                 {"1.234.567", "1234567"},
                                                 {"12,34,567", "1234567"},
                                                 {"1_000", "1000"},
                                                 {"1'000", "1000"},
                                                 {"1,234.5", "1234.5"},
                                                 {"1.234,5", "1234.5"},
                                                 {"0,125", "0.125"},
                                                 {"12,5", "12.5"},
                                                 {"1,234", "1234 ambiguous"},
                                                 {"0.30000000000000004", "0.3 rounded"},
                                                 {"0.6666666666666666", "0.666666667 rounded"},
                                                 {"1e-400", "0 rounded"},
                                                 {"9223372036854775807", "9223372036854775807"},
                                                 {"9223372036854775808", "too large"},
                                                 {"1e400", "too large"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(read_number(text), expected) << text;
}

TEST(Weights, WordsAreNoNumbers) {
  for (const char* text :
       {"", "-", ".", "e5", "1e", "nan", "inf", "1.2.3", "10.0.0.1", "1,2,3", "12ms", "0x", "--1"}) {
    EXPECT_EQ(read_number(text), "no number") << text;
  }
}

TEST(Weights, DifferencesAreExact) {
  const Decimal gap = difference(to_decimal(1700000000000.3), to_decimal(1700000000000.1));
  EXPECT_EQ(format_decimal(gap.digits, gap.scale), "0.2");
}

}  // namespace
}  // namespace flamewright
