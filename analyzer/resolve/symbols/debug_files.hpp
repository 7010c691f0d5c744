#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <string>
#include <vector>

#include "analyzer/resolve/elf/elf_file.hpp"
#include "analyzer/resolve/symbols/build_id_index.hpp"

// Files that hold what was stripped from a binary. Each is checked to belong to it; null means none was
// found.
namespace flamewright {

struct DebugSearch {
  std::string directory;  // such as /usr/lib/debug; tried under the target's root and under ours
  std::string cache;      // laid out as perf's ~/.debug; may be empty
  std::shared_ptr<const TargetRoot> root;
  std::shared_ptr<const BuildIdIndex> index;  // of the files that the user named; may be null
};

inline constexpr const char* kSystemDebugDirectory = "/usr/lib/debug";
// Where perf keeps copies of binaries by build id. Empty when that is not known.
std::string perf_cache_directory();

// Tries each path under the target's root, then under ours.
std::shared_ptr<const ElfFile> first_that_fits(const std::vector<std::string>& paths,
                                               const DebugSearch& search,
                                               absl::FunctionRef<bool(const ElfFile&)> fits);

// "directory/.build-id/ab/cdef"
std::string build_id_path(const std::string& directory, const std::string& build_id);

// Without the binary at hand. On this machine, then from the servers in DEBUGINFOD_URLS.
std::shared_ptr<const ElfFile> find_debug_file(const std::string& build_id, const DebugSearch& search);
// The binary itself, from those servers.
std::shared_ptr<const ElfFile> download_executable(const std::string& build_id);

// By build id, then by .gnu_debuglink, then from the servers in DEBUGINFOD_URLS.
std::shared_ptr<const ElfFile> find_debug_file(const ElfFile& binary, const std::string& path,
                                               const DebugSearch& search);

// The file that dwz made of what several debug files have in common.
std::shared_ptr<const ElfFile> find_shared_debug_file(const ElfFile& debug_file, const DebugSearch& search);

// MiniDebugInfo: a compressed symbol table inside the binary.
std::shared_ptr<const ElfFile> embedded_debug_file(const ElfFile& binary);

}  // namespace flamewright
