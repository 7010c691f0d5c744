// The file in which a JIT compiler names its code, read while it is half written and again when it is whole.

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "analyzer/resolve/symbols/perf_map.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace flamewright;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string path = "/tmp/perf-" + std::to_string(::getpid()) + ".map";
  const proc::Identity owner{.own_pid = ::getpid(), .user = ::geteuid()};
  constexpr std::array<std::uint64_t, 4> kAddresses{0, 0x1000, 0x1010, UINT64_MAX};

  std::ofstream(path) << text.substr(0, size / 2);
  PerfMap growing(owner, std::make_shared<TargetRoot>());
  growing.symbolize(kAddresses);
  std::ofstream(path, std::ios::app) << text.substr(size / 2);
  const auto in_two_steps = growing.symbolize(kAddresses);
  const auto at_once = PerfMap(owner, std::make_shared<TargetRoot>()).symbolize(kAddresses);
  ::unlink(path.c_str());

  const auto name_in = [](const SymbolizedAddress& names) {
    return names.frames.empty() ? "" : names.frames[0].function;
  };
  for (std::size_t index = 0; index < kAddresses.size(); ++index) {
    if (name_in(in_two_steps[index]) != name_in(at_once[index])) std::abort();
  }
  return 0;
}
