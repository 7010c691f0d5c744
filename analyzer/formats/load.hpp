#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/model/builder.hpp"

// Reading profiles of any format, told by content. Failures throw Error; what is skipped is warned about.
namespace flamewright {

struct ReadOptions {
  RowDetail detail = RowDetail::summed;
  unsigned threads = 0;  // 0 is one for each core
};

struct LoadedProfile {
  Profile profile;
  std::string format;  // its name in the table of formats; several are joined with ", "
  // Two-column folded stacks: the first metric is before, and the second, the default, is after.
  bool differential = false;
};

// One file, or standard input for "-".
LoadedProfile load_profile(const std::string& path, const ReadOptions& options, Observer& observer);

// The same for bytes in memory. `name` is for messages.
LoadedProfile load_bytes(const std::string& name, std::string_view bytes, const ReadOptions& options,
                         Observer& observer);

// `paths`, with each folder replaced by the profiles in it, sorted by name.
std::vector<std::string> expand_folders(const std::vector<std::string>& paths, Observer& observer);

// The sum of `files`, which are not folders.
LoadedProfile load_merged(const std::vector<std::string>& files, const ReadOptions& options,
                          Observer& observer);

}  // namespace flamewright
