#include "tests/support/environment.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace flamewright::test {

bool running_in_ci() { return std::getenv("CI") != nullptr; }

std::filesystem::path source_dir() { return FLAMEWRIGHT_SOURCE_DIR; }

std::filesystem::path build_dir() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw system_error(errno, path, "cannot be read");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

ScratchDir::ScratchDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "flamewright-test-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw system_error(errno, pattern, "cannot be made");
  path_ = pattern;
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDir::write(std::string_view name, std::string_view bytes) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace flamewright::test
