#include "collector/capture/heap/allocators.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/model/frame.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/files/proc.hpp"
#include "collector/bpf/records.h"

namespace flamewright {
namespace {

std::map<std::string, fw_heap_function> allocator_functions() {
  std::map<std::string, fw_heap_function> functions{
      {"operator new", FW_MALLOC},    {"operator new[]", FW_MALLOC}, {"operator delete", FW_FREE},
      {"operator delete[]", FW_FREE}, {"tc_new", FW_MALLOC},         {"mmap", FW_MMAP},
      {"munmap", FW_MUNMAP},          {"mremap", FW_MREMAP}};
  // jemalloc's names have a prefix when it is linked into a program, as in Rust.
  for (const std::string prefix : {"", "je_", "_rjem_"}) {
    for (const auto& [name, function] : std::initializer_list<std::pair<const char*, fw_heap_function>>{
             {"malloc", FW_MALLOC},
             {"mallocx", FW_MALLOC},
             {"valloc", FW_MALLOC},
             {"calloc", FW_CALLOC},
             {"realloc", FW_REALLOC},
             {"rallocx", FW_REALLOC},
             {"memalign", FW_MEMALIGN},
             {"aligned_alloc", FW_MEMALIGN},
             {"posix_memalign", FW_POSIX_MEMALIGN},
             {"free", FW_FREE},
             {"dallocx", FW_FREE},
             {"sdallocx", FW_FREE}})
      functions.emplace(prefix + name, function);
  }
  return functions;
}

// Empty for a binary without a malloc, whose `new` then calls another's.
AllocatorSites allocator_in(const std::string& binary) {
  static const auto kFunctions = allocator_functions();
  std::set<std::string> names;
  for (const auto& [name, function] : kFunctions) names.insert(name);
  const FunctionSites found = find_functions(binary, names);
  AllocatorSites allocator{found.path};
  if (std::ranges::none_of(found.sites, [](const auto& entry) { return entry.first.ends_with("malloc"); }))
    return allocator;
  // The C++ library's operators call malloc. Those of jemalloc and tcmalloc don't.
  const bool has_own_new = found.sites.contains("mallocx") || found.sites.contains("tc_new");
  for (const auto& [name, site] : found.sites) {
    if (has_own_new || !name.starts_with("operator")) allocator.functions.emplace(site, kFunctions.at(name));
  }
  return allocator;
}

// Empty for a static program.
std::string loader_of(const ElfFile& elf) {
  const auto segment = std::ranges::find(elf.segments(), PT_INTERP, &Elf64_Phdr::p_type);
  return segment == elf.segments().end() ? "" : elf.string_at(segment->p_offset);
}

std::set<std::string> binaries_to_search(std::int32_t pid, const std::string& program) {
  if (pid == 0) {
    const auto elf = ElfFile::parse(RegularFile::open(program));
    if (!elf) return {"libc"};
    const std::string loader = loader_of(*elf);
    if (loader.empty()) return {program};
    return {program, loader.find("ld-musl") != std::string::npos ? loader : "libc"};
  }
  // Through the links in /proc, since a file may have been replaced since it was loaded.
  std::set<std::string> binaries{fmt::format("/proc/{}/exe", pid)}, seen;
  for (const proc::CodeMapping& code : proc::executable_mappings(pid)) {
    const MappingEvent& mapping = code.event;
    const std::string_view name = module_basename(mapping.path);
    const bool allocates = name.starts_with("libc.so") || name.starts_with("libc-") ||
                           name.starts_with("ld-musl") ||
                           (name.starts_with("lib") && name.find("malloc") != std::string::npos);
    if (allocates && seen.insert(mapping.path).second)
      binaries.insert(
          fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, mapping.start, mapping.start + mapping.length));
  }
  return binaries;
}

}  // namespace

bool can_preload_into(const std::string& program) {
  const auto elf = ElfFile::parse(RegularFile::open(program));
  return !elf ||
         (loader_of(*elf).find("ld-linux") != std::string::npos && allocator_in(program).functions.empty());
}

std::vector<AllocatorSites> find_allocators(std::int32_t pid, const std::string& program) {
  std::vector<AllocatorSites> allocators;
  for (const std::string& binary : binaries_to_search(pid, program)) {
    AllocatorSites allocator = allocator_in(binary);
    if (!allocator.functions.empty()) allocators.push_back(std::move(allocator));
  }
  if (allocators.empty()) {
    throw Error(pid != 0 ? fmt::format("pid {}", pid) : program, "has no malloc that can be found",
                "A static program needs its symbols. Go has a heap profiler of its own, whose files "
                "Flamewright reads.");
  }
  return allocators;
}

}  // namespace flamewright
