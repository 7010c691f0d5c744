#include "analyzer/console/setting_flags.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

TEST(SettingFlags, AFlagThatTheRunningCommandLacksComesWithItsOwnCommand) {
  Command compare{.name = "compare"};
  compare.options = {{.names = "-F,--frequency"}, {.names = "--buffers"}, {.names = "--by"}};
  EXPECT_EQ(flag_for(Setting::frequency, compare), "-F");
  EXPECT_EQ(flag_for(Setting::by_run, compare), "--by run");
  EXPECT_EQ(flag_for(Setting::buffer, compare), "'flamewright record --buffer'");
}

TEST(SettingFlags, EachIsInTheHelpOfItsCommand) {
  NEEDS(std::filesystem::exists(build_dir() / "bin/flamewright-tune"), "the collector's programs");
  for (const auto& [setting, command, words] : setting_flags()) {
    const std::string search = fmt::format("'{}/bin/flamewright' {} --help | grep -qE -e '^ *(-.,)? *{}[ ,]'",
                                           build_dir().string(), command, words.substr(0, words.find(' ')));
    EXPECT_EQ(std::system(search.c_str()), 0) << command << " " << words;
  }
}

}  // namespace
}  // namespace flamewright::test
