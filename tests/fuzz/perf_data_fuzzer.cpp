#include <cstdlib>

#include "tests/fuzz/read_profile.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The build ids in a fuzzed file are not to be asked of any server.
  ::unsetenv("DEBUGINFOD_URLS");
  return flamewright::test::fuzz_reader("perf.data", data, size);
}
