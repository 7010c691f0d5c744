#include "analyzer/base/scratch_directory.hpp"

#include <cstdlib>

#include "analyzer/base/error.hpp"

namespace flamewright {

ScratchDirectory::ScratchDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "flamewright-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw system_error(errno, name, "cannot be made");
  path_ = std::filesystem::canonical(name);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace flamewright
