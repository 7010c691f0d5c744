#include "analyzer/resolve/symbols/build_id_index.hpp"

#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/model/frame.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright {
namespace {

// "/srv/app.debug" -> "app"
std::string_view stem_of(std::string_view path) {
  const std::string_view name = module_basename(path);
  return name.substr(0, name.find('.'));
}

}  // namespace

BuildIdIndex::BuildIdIndex(const std::vector<std::string>& paths) {
  namespace fs = std::filesystem;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error) && !error) {
      const auto elf = ElfFile::parse(RegularFile::open(path));
      if (!elf)
        throw Error(path, "is not a 64-bit ELF file that can be read",
                    "Name a binary, a debug file, or a directory of them.");
      named_.push_back({path, elf->build_id()});
      add(path);
      continue;
    }
    for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error),
         end;
         !error && entry != end; entry.increment(error)) {
      add(entry->path());
    }
    if (error)
      throw system_error(error.value(), path, "can't be searched",
                         "Name a binary, a debug file, or a directory of them.");
  }
}

void BuildIdIndex::add(const std::string& path) {
  const auto elf = ElfFile::parse(RegularFile::open(path));
  if (!elf) return;
  by_stem_.try_emplace(std::string(stem_of(path)), File{path, elf->build_id()});
  if (!elf->build_id().empty()) paths_.emplace(std::pair(elf->build_id(), !elf->has_dwarf()), path);
}

std::vector<std::string> BuildIdIndex::paths_of(const std::string& build_id) const {
  std::vector<std::string> found;
  for (auto entry = paths_.lower_bound({build_id, false});
       entry != paths_.end() && entry->first.first == build_id; ++entry)
    found.push_back(entry->second);
  return found;
}

const BuildIdIndex::File* BuildIdIndex::lookalike(std::string_view path) const {
  if (const auto found = by_stem_.find(stem_of(path)); found != by_stem_.end()) return &found->second;
  return named_.size() == 1 && is_shared_library(module_basename(path)) ==
                                   is_shared_library(module_basename(named_[0].path))
             ? named_.data()
             : nullptr;
}

}  // namespace flamewright
