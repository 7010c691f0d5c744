#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Functions and USDT probes in binaries, found through BCC.
namespace flamewright {

struct ProbeSite {
  std::uint64_t offset = 0;     // in the file, as is the next
  std::uint64_t semaphore = 0;  // of the counter that tells the program that it is watched; 0 for none
  auto operator<=>(const ProbeSite&) const = default;
};

struct ProbeSites {
  std::string path;
  std::vector<ProbeSite> sites;
  std::string caveat;  // what is counted besides the calls that were asked for; may be empty
};

// `event` is "uprobe:BINARY:FUNCTION" or "usdt:BINARY:PROVIDER:NAME". BINARY is a path, a library such as
// "libc" or a program on PATH, as process `pid` sees it when that is not 0. Throws Error.
ProbeSites find_probe(const std::string& event, std::int32_t pid);

// Every event that `binary` offers, sorted. Throws Error.
std::vector<std::string> list_probes(const std::string& binary, std::int32_t pid);

}  // namespace flamewright
