#include "analyzer/base/time.hpp"

#include <gmock/gmock.h>

#include "tests/support/environment.hpp"

namespace flamewright {

TEST(Time, DurationsTakeUnits) {
  EXPECT_EQ(parse_duration("250ms"), 250'000'000);
  EXPECT_EQ(parse_duration("1.5"), 1'500'000'000);
  EXPECT_EQ(parse_duration("1h30m"), 5400 * kNanosPerSecond);
  EXPECT_EQ(parse_duration("2d"), 172'800 * kNanosPerSecond);
  for (const char* wrong : {"", "ten", "-1s", "inf", "nan"}) {
    EXPECT_THAT(test::error_from([&] { parse_duration(wrong); }), testing::HasSubstr("is not a duration"));
  }
}

TEST(Time, TimestampsAreAbsoluteOrAgo) {
  const std::int64_t now = parse_timestamp("2026-03-01T14:00:00Z", 0);
  EXPECT_EQ(format_timestamp(parse_timestamp("15m", now)), "2026-03-01T13:45:00Z");
  for (const char* unix_time : {"1772373600", "@1772373600", "1772373600.000", "1772373600000",
                                "1772373600000000", "1772373600000000000"})
    EXPECT_EQ(parse_timestamp(unix_time, 0), now) << unix_time;
  EXPECT_EQ(parse_timestamp("900", now), parse_timestamp("15m", now));
  for (const char* date : {"20260301", "20260301140000"}) EXPECT_THROW(parse_timestamp(date, now), Error);
  const std::int64_t noon = parse_timestamp("2026-03-01 12:00", 0);
  EXPECT_EQ(parse_timestamp("11:00", noon), noon - 3600 * kNanosPerSecond);
  EXPECT_EQ(parse_timestamp("13:00", noon), parse_timestamp("2026-02-28 13:00", 0));
}

TEST(Time, DurationsPrintWithThreeDigits) {
  EXPECT_EQ(format_duration(12), "12 ns");
  EXPECT_EQ(format_duration(999'900), "1.00 ms");
  EXPECT_EQ(format_duration(12'340'000'000), "12.3 s");
}

}  // namespace flamewright
