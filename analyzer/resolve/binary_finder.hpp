#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analyzer/model/profile.hpp"
#include "analyzer/resolve/symbols/debug_files.hpp"

namespace flamewright {

struct FoundBinary {
  std::shared_ptr<const ElfFile> elf;  // null when none was found
  std::string path;
  std::string trouble;  // why none was found, or why this one is in doubt; in whole sentences
};

// A profile's address less the file's own. It is 0 in our recordings; other profilers store those of the
// process.
std::uint64_t load_bias_of(const ElfFile& elf, const AddressRange& range);

// Finds the binaries of a stored profile by build id: among the paths that the user names, where they ran,
// in perf's cache, and on the servers in DEBUGINFOD_URLS. A file of another build is never used.
class BinaryFinder {
 public:
  enum class Need : std::uint8_t {
    symbols,  // a separate debug file will do
    code,
  };

  // Each path is a binary, a debug file, or a directory of them. Throws Error when one can't be read.
  explicit BinaryFinder(const std::vector<std::string>& paths);

  FoundBinary find(const Profile& profile, ModuleId module, Need need) const;
  const DebugSearch& debug_search() const { return search_; }

 private:
  FoundBinary find_by_build_id(const std::string& path, const std::string& build_id, Need need) const;
  std::string why_missing(const std::string& path, const std::string& build_id) const;

  DebugSearch search_;
};

}  // namespace flamewright
