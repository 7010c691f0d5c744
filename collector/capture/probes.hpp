#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <set>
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

// The same for several functions, without IFUNCs. Those that the binary lacks are left out.
struct FunctionSites {
  std::string path;
  std::multimap<std::string, ProbeSite> sites;
};
FunctionSites find_functions(const std::string& binary, const std::set<std::string>& names);

// The perf event for a site. It points into `path`. Throws Error when the kernel has no uprobes.
perf_event_attr uprobe_event(const std::string& path, const ProbeSite& site, bool on_return);

// Every event that `binary` offers, sorted. Throws Error.
std::vector<std::string> list_probes(const std::string& binary, std::int32_t pid);

}  // namespace flamewright
