// Stands in for libFuzzer: gives a target every file in a directory.

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) {
  int replayed = 0;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(argc == 2 ? argv[1] : "", unreadable)) {
    std::fprintf(stderr, "%s\n", entry.path().c_str());
    std::ifstream file(entry.path(), std::ios::binary);
    const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    ++replayed;
  }
  if (replayed == 0) std::fputs("name one directory that holds inputs\n", stderr);
  return replayed == 0 ? 1 : 0;
}
