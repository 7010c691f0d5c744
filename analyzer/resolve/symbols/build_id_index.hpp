#pragma once

#include <map>
#include <string>
#include <vector>

namespace flamewright {

// The ELF files at or below some paths, whatever their names and layout.
class BuildIdIndex {
 public:
  struct File {
    std::string path;
    std::string build_id;
  };

  // Throws Error for a path that can't be read.
  explicit BuildIdIndex(const std::vector<std::string>& paths);

  // Those with DWARF come first.
  std::vector<std::string> paths_of(const std::string& build_id) const;
  // A file that the user may have taken for the binary at `path`: one that was named by itself, or that has
  // the binary's name. Null when there is none.
  const File* lookalike(std::string_view path) const;

 private:
  void add(const std::string& path);

  std::multimap<std::pair<std::string, bool>, std::string> paths_;  // by build id, and lack of DWARF
  std::map<std::string, File, std::less<>> by_stem_;
  std::vector<File> named_;
};

}  // namespace flamewright
