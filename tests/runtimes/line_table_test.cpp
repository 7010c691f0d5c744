#include "analyzer/runtimes/cpython/line_table.hpp"

#include <gmock/gmock.h>

#include <boost/algorithm/hex.hpp>

namespace flamewright::cpython {
namespace {

using LineStarts = std::vector<std::pair<int, std::uint32_t>>;

LineStarts line_starts(int minor, const std::string& hex, int code_bytes) {
  const std::string table = boost::algorithm::unhex(hex);
  LineStarts starts;
  for (int offset = 0; offset < code_bytes; offset += 2) {
    const std::uint32_t line = line_at(table, minor, 1, offset);
    if (starts.empty() || starts.back().second != line) starts.emplace_back(offset, line);
  }
  return starts;
}

// Each version's table for one function with a loop, a `finally`, a call over two lines and a gap of 200
// lines. The expected lines are those of its own `dis`.
TEST(LineTable, Python39) {
  EXPECT_EQ(line_starts(9, "00010401027f004a040102ff06031601", 44),
            (LineStarts{{0, 2}, {4, 3}, {6, 204}, {10, 205}, {12, 204}, {18, 207}, {40, 208}}));
}

TEST(LineTable, Python310) {
  EXPECT_EQ(line_starts(10, "04010201007f044a020106ff1403008104b2007f044f", 46),
            (LineStarts{{0, 2}, {4, 3}, {6, 204}, {10, 205}, {12, 204}, {18, 207}, {38, 2}, {42, 208}}));
}

TEST(LineTable, Python312WithInstructionsThatHaveNoLine) {
  const char* table =
      "8000d90809f0024c03050df45206000b0c8841d80809f303010b0b8061f006000708883181668061f25b0600090af05c06000a"
      "0b8028f8f003000708883181668161fa";
  const LineStarts starts = line_starts(12, table, 72);
  EXPECT_EQ(starts, (LineStarts{{0, 1},
                                {2, 2},
                                {6, 3},
                                {8, 204},
                                {20, 205},
                                {22, 204},
                                {32, 207},
                                {42, 2},
                                {48, 208},
                                {52, 0},
                                {54, 207},
                                {66, 0}}));
}

TEST(LineTable, AFrameThatHasNotStartedIsOnItsFirstLine) { EXPECT_EQ(line_at("", 12, 7, -2), 7U); }

}  // namespace
}  // namespace flamewright::cpython
