#include "collector/capture/probes.hpp"

#include <bcc/bcc_elf.h>
#include <bcc/bcc_proc.h>
#include <bcc/bcc_syms.h>
#include <dlfcn.h>
#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "analyzer/base/error.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/resolve/architecture.hpp"
#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/symbols/demangle.hpp"

namespace flamewright {
namespace {

struct OfferedProbe {
  std::string event;
  std::uint64_t address = 0;
  std::uint64_t semaphore = 0;
  std::optional<std::uint64_t> resolver_size;  // for an IFUNC, whose address is that of its resolver
};

struct CodeSegment {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

std::string take_string(char* allocated) {
  const std::unique_ptr<char, decltype(&std::free)> owner(allocated, &std::free);
  return allocated != nullptr ? allocated : "";
}

std::string find_binary(const std::string& name, std::int32_t pid) {
  std::string path = name;
  if (name.find('/') == std::string::npos) {
    const std::string library = name.starts_with("lib") ? name.substr(3, name.find(".so") - 3) : name;
    path = name.starts_with("lib") ? "" : take_string(bcc_procutils_which(name.c_str()));
    if (path.empty()) path = take_string(bcc_procutils_which_so(library.c_str(), pid));
  }
  std::error_code absent;
  std::string in_target = fmt::format("/proc/{}/root{}", pid, path);
  if (path.starts_with('/') && std::filesystem::is_regular_file(in_target, absent)) return in_target;
  if (std::filesystem::is_regular_file(path, absent)) return std::filesystem::absolute(path);
  throw Error(name, "no such program or library", "Give its path.");
}

// Without a symbol version, and for C++ without parameters, so that overloads share a name.
std::string probe_name_of(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find('@')));
  std::string plain = demangle_signature(name);
  if (plain.empty() || plain.find("[clone .cold") != std::string::npos) return name;
  int depth = 0;
  for (std::size_t at = plain.rfind(')'); at != std::string::npos; --at) {
    depth += plain[at] == ')' ? 1 : plain[at] == '(' ? -1 : 0;
    if (depth == 0) return plain.substr(0, at);
  }
  return plain;
}

std::vector<OfferedProbe> probes_in(const std::string& path, const std::string& binary) {
  struct Search {
    const std::string& binary;
    std::vector<OfferedProbe> found;
    bool are_ifuncs = false;
  } search{binary, {}};
  const auto on_function = [](const char* name, std::uint64_t address, std::uint64_t size, void* payload) {
    auto& into = *static_cast<Search*>(payload);
    into.found.push_back({fmt::format("uprobe:{}:{}", into.binary, probe_name_of(name)), address});
    if (into.are_ifuncs) into.found.back().resolver_size = size;
    return 0;
  };
  const auto on_usdt = [](const char*, const bcc_elf_usdt* probe, void* payload) {
    auto& into = *static_cast<Search*>(payload);
    into.found.push_back({fmt::format("usdt:{}:{}:{}", into.binary, probe->provider, probe->name), probe->pc,
                          probe->semaphore != 0 ? probe->semaphore_offset : 0});
  };
  bcc_symbol_option functions{
      .use_debug_file = 1, .check_debug_file_crc = 1, .use_symbol_type = 1 << STT_FUNC};
  if (bcc_elf_get_type(path.c_str()) < 0) throw Error(binary, "is not an ELF file that can be read");
  bcc_elf_foreach_sym(path.c_str(), on_function, &functions, &search);
  search.are_ifuncs = true;
  functions.use_symbol_type = 1 << STT_GNU_IFUNC;
  bcc_elf_foreach_sym(path.c_str(), on_function, &functions, &search);
  bcc_elf_foreach_usdt(path.c_str(), on_usdt, &search);
  return std::move(search.found);
}

std::vector<CodeSegment> code_segments_of(const std::string& path) {
  std::vector<CodeSegment> segments;
  const auto on_segment = [](std::uint64_t address, std::uint64_t size, std::uint64_t offset, void* payload) {
    static_cast<std::vector<CodeSegment>*>(payload)->push_back({address, size, offset});
    return 0;
  };
  bcc_elf_foreach_load_section(path.c_str(), on_segment, &segments);
  return segments;
}

// Empty for an address outside the code.
std::optional<std::uint64_t> file_offset_of(std::uint64_t address, const std::vector<CodeSegment>& segments) {
  for (const CodeSegment& segment : segments) {
    if (const std::uint64_t inside = address - segment.address; inside < segment.size)
      return segment.offset + inside;
  }
  return std::nullopt;
}

std::set<std::uint64_t> implementations_of(const OfferedProbe& ifunc,
                                           const std::shared_ptr<const ElfFile>& elf) {
  if (!elf) return {};
  auto addresses = host_architecture()->addresses_taken(*elf, ifunc.address, *ifunc.resolver_size);
  std::erase_if(addresses, [&](std::uint64_t address) {
    const auto has_code_there = [&](const ElfSection& section) {
      return (section.header.sh_flags & SHF_EXECINSTR) != 0 && section.holds(address);
    };
    return address - ifunc.address < *ifunc.resolver_size ||
           std::ranges::none_of(elf->sections(), has_code_there);
  });
  return addresses;
}

// Newer glibc's resolvers only load a pointer to such a function, so their code does not show it.
bool is_in_vdso(std::string function) {
  function.erase(0, function.find_first_not_of('_'));
  const std::unique_ptr<void, int (*)(void*)> vdso(::dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD),
                                                   ::dlclose);
  return vdso && (::dlsym(vdso.get(), ("__vdso_" + function).c_str()) != nullptr ||
                  ::dlsym(vdso.get(), ("__kernel_" + function).c_str()) != nullptr);
}

// glibc's memcpy and memmove, for one, are the same code.
std::string caveat_on_sharing(const OfferedProbe& ifunc, const std::vector<OfferedProbe>& offered,
                              const std::shared_ptr<const ElfFile>& elf) {
  const std::set<std::uint64_t> own = implementations_of(ifunc, elf);
  std::map<std::uint64_t, std::string> shortest_names;
  for (const OfferedProbe& other : offered) {
    if (!other.resolver_size || other.address == ifunc.address) continue;
    const std::string name = other.event.substr(other.event.find(':', other.event.find(':') + 1) + 1);
    const auto is_own = [&](std::uint64_t address) { return own.contains(address); };
    if (std::ranges::none_of(implementations_of(other, elf), is_own)) continue;
    std::string& shortest = shortest_names[other.address];
    if (shortest.empty() || name.size() < shortest.size()) shortest = name;
  }
  std::set<std::string> others;
  for (const auto& [resolver, name] : shortest_names) others.insert(name);
  return others.empty()
             ? ""
             : fmt::format("calls of {} are counted too, since these IFUNCs share their implementations",
                           fmt::join(others, ", "));
}

}  // namespace

ProbeSites find_probe(const std::string& event, std::int32_t pid) {
  const std::size_t start = event.find(':') + 1, end = event.find(':', start);
  if (end == std::string::npos || end == start) {
    throw Error(event, "is not a whole probe", "Write uprobe:BINARY:FUNCTION or usdt:BINARY:PROVIDER:NAME.");
  }
  const std::string binary = event.substr(start, end - start), path = find_binary(binary, pid);
  const std::vector<CodeSegment> segments = code_segments_of(path);
  const std::vector<OfferedProbe> offered = probes_in(path, binary);
  const auto elf = ElfFile::parse(RegularFile::open(path));
  std::set<ProbeSite> sites;
  std::string caveat;
  for (const OfferedProbe& probe : offered) {
    if (probe.event != event) continue;
    std::set<std::uint64_t> addresses{probe.address};
    if (probe.resolver_size) {
      // Which one a process runs depends on its CPU and settings, so all are probed.
      addresses = implementations_of(probe, elf);
      if (addresses.empty() || is_in_vdso(event.substr(event.rfind(':') + 1))) {
        throw Error(event, "is an IFUNC whose resolver may choose code outside this file, such as the vdso's",
                    "Probe its caller, or the implementation that a CPU profile shows.");
      }
      caveat = caveat_on_sharing(probe, offered, elf);
    }
    for (const std::uint64_t address : addresses) {
      const auto point = elf ? host_architecture()->probe_point(*elf, address) : address;
      if (!point) {
        throw Error(event, "begins with AVX instructions, which the kernel can't probe, and then a loop",
                    "Probe its caller.");
      }
      if (const auto offset = file_offset_of(*point, segments)) sites.insert({*offset, probe.semaphore});
    }
  }
  if (sites.empty()) {
    throw Error(event, "no such function or probe",
                fmt::format("'{1} {0}' lists those that it has.", binary, Setting::list_probes));
  }
  return {path, {sites.begin(), sites.end()}, caveat};
}

FunctionSites find_functions(const std::string& binary, const std::set<std::string>& names) {
  constexpr std::string_view kPrefix = "uprobe::";
  FunctionSites found{find_binary(binary, 0)};
  const std::vector<CodeSegment> segments = code_segments_of(found.path);
  for (const OfferedProbe& probe : probes_in(found.path, "")) {
    const std::string name = probe.event.substr(kPrefix.size());
    if (!probe.event.starts_with(kPrefix) || probe.resolver_size || !names.contains(name)) continue;
    const auto offset = file_offset_of(probe.address, segments);
    if (probe.address != 0 && offset) found.sites.emplace(name, ProbeSite{*offset});
  }
  return found;
}

perf_event_attr uprobe_event(const std::string& path, const ProbeSite& site, bool on_return) {
  perf_event_attr attributes = dynamic_probe_event("uprobe", on_return);
  attributes.config |= site.semaphore << 32;
  attributes.uprobe_path = reinterpret_cast<std::uintptr_t>(path.c_str());
  attributes.probe_offset = site.offset;
  return attributes;
}

std::vector<std::string> list_probes(const std::string& binary, std::int32_t pid) {
  std::set<std::string> events;
  for (OfferedProbe& probe : probes_in(find_binary(binary, pid), binary))
    events.insert(std::move(probe.event));
  return {events.begin(), events.end()};
}

}  // namespace flamewright
