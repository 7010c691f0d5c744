// A binary of the profiled process: its headers, unwind tables, code, symbols and DWARF.

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "analyzer/resolve/binary.hpp"
#include "analyzer/resolve/symbols/source_lines.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace flamewright;
  ::unsetenv("DEBUGINFOD_URLS");
  const auto elf = ElfFile::parse(RegularFile::in_memory({reinterpret_cast<const char*>(data), size}));
  if (!elf) return 0;
  const DebugSearch search{.root = std::make_shared<TargetRoot>()};
  Binary binary("/fuzzed", elf, search, false);
  std::vector<std::uint64_t> addresses;
  for (std::uint64_t offset = 0; offset < 256; offset += 3) addresses.push_back(elf->entry_point() + offset);
  std::ranges::sort(addresses);
  for (const std::uint64_t address : addresses)
    binary.with_unwind_table([&](UnwindTable& table) { return table.rule_at(address, address % 2 == 0); });
  if (binary.symbolize(addresses).size() != addresses.size()) std::abort();
  // Directly, since a Binary reads DWARF in a child process, whose crashes it survives.
  read_source_lines({.file = elf, .binary_path = "/fuzzed", .search = search}, [&] { return addresses; });
  return 0;
}
