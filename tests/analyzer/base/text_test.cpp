#include "analyzer/base/text.hpp"

#include <gtest/gtest.h>

namespace flamewright {

TEST(Text, PrintableKeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("résumé<T>"), "résumé<T>");
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("cut\xc3"), "cut\\xc3");
  EXPECT_EQ(printable("\xc2\x9b"), "\\u009b");
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
  EXPECT_EQ(printable("\xc0\xaf"), "\\xc0\\xaf");
}

TEST(Text, ValidUtf8KeepsControlCharacters) { EXPECT_EQ(valid_utf8("a\x1b\xff"), "a\x1b\\xff"); }

TEST(Text, MarkupCharactersBecomeEntities) {
  EXPECT_EQ(escape_markup("<a b=\"c\">&'\x01"), "&lt;a b=&quot;c&quot;&gt;&amp;&#39;\\x01");
}

TEST(Text, ElisionCountsCharactersNotBytes) {
  EXPECT_EQ(elide("ééééé", 5), "ééééé");
  EXPECT_EQ(elide("ééééé", 3), "éé…");
}

TEST(Text, NumbersAreGrouped) {
  EXPECT_EQ(with_commas(-123456), "-123,456");
  EXPECT_EQ(counted(1, "run"), "1 run");
  EXPECT_EQ(counted(1200, "run"), "1,200 runs");
}

}  // namespace flamewright
