#include "analyzer/base/installation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/invoking_user.hpp"

namespace flamewright {
namespace {

std::filesystem::path program_directory() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::string_view version() { return FLAMEWRIGHT_VERSION; }

std::string sibling_program(std::string_view name) {
  std::string path = program_directory() / name;
  const AsRoot root;  // as the recorder will be started
  if (::access(path.c_str(), X_OK) == 0) return path;
  const std::string_view package = name == "flamewright-gui" ? "flamewright-viewer" : "flamewright-recorder";
  throw Error(path, "is not installed", fmt::format("Install the package {}, or run ./run build.", package));
}

std::string data_directory() { return program_directory().parent_path() / "share/flamewright"; }

}  // namespace flamewright
