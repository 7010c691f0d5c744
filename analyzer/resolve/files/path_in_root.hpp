#pragma once

#include <string_view>

#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

// Opens `path` with O_PATH as if `root` were "/": symbolic links and ".." stay inside it. Empty, with errno
// set, on failure. openat2 can do this too, but systemd's RestrictSUIDSGID, which DynamicUser implies, makes
// that call fail.
UniqueFd open_path_in_root(const UniqueFd& root, std::string_view path, bool follow_last_link);

}  // namespace flamewright
