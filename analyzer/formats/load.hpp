#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/formats/loaded_profile.hpp"

// Reading profiles of any format, told by content. Failures throw Error; what is skipped is warned about.
namespace flamewright {

// One file, or standard input for "-".
LoadedProfile load_profile(const std::string& path, const ReadOptions& options, Observer& observer);

// The same for bytes in memory. `name` is for messages.
LoadedProfile load_bytes(const std::string& name, std::string_view bytes, const ReadOptions& options,
                         Observer& observer);

// The values of ReadOptions::format.
std::vector<std::string> readable_formats();

// `paths`, with each directory replaced by the profiles in it, sorted by name. Without `sniff`, every file
// counts as one.
std::vector<std::string> expand_directories(const std::vector<std::string>& paths, Observer& observer,
                                            bool sniff = true);

// The sum of `files`, which are not directories.
LoadedProfile load_merged(const std::vector<std::string>& files, const ReadOptions& options,
                          Observer& observer);

}  // namespace flamewright
