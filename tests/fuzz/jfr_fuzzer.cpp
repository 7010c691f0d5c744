#include "tests/fuzz/read_profile.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return flamewright::test::fuzz_reader("jfr", data, size);
}
