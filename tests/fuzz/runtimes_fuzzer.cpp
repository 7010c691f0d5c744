// The memory of a process that runs Python, Java or Node.js, and what the sampler sends of it.

#include "tests/runtimes/replay/replay.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace flamewright::test;
  replay(read_transcript({reinterpret_cast<const char*>(data), size}));
  return 0;
}
