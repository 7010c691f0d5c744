#include "analyzer/query/short_name.hpp"

#include <gtest/gtest.h>

namespace flamewright {

TEST(ShortName, DropsWhatDoesNotTellFunctionsApartAtAGlance) {
  EXPECT_EQ(short_name("void ns::Map<int, std::pair<a, b> >::put(int, char const*) const"),
            "ns::Map<…>::put");
  EXPECT_EQ(short_name("(anonymous namespace)::scan(int) [clone .cold]"), "(anon)::scan");
  EXPECT_EQ(short_name("std::ostream& std::operator<< <char>(std::ostream&)"), "std::operator<< <…>");
  EXPECT_EQ(short_name("std::operator==<char const*, unsigned long>"), "std::operator==<…>");
  EXPECT_EQ(short_name("a::B::operator()(int) const &"), "a::B::operator()");
  EXPECT_EQ(short_name("operator new(unsigned long)"), "operator new");
  EXPECT_EQ(short_name("run()::{lambda(int)#1}::operator()(int) const"), "run::{lambda#1}::operator()");
  EXPECT_EQ(short_name("core::ptr::drop_in_place<Vec<u8>>::h0123456789abcdef"),
            "core::ptr::drop_in_place<…>");
  EXPECT_EQ(short_name("<[u8; 16] as demo::Digest>::update"), "<[u8; 16] as demo::Digest>::update");
}

TEST(ShortName, LeavesOtherLanguagesAlone) {
  for (const char* name : {"main", "net/http.(*conn).serve", "Ljava/lang/String;::<init>", "tick (app.js:3)",
                           "Disk IO Helper", "broken::name<int", "[libc.so.6]"}) {
    EXPECT_EQ(short_name(name), name);
  }
}

}  // namespace flamewright
