#include "analyzer/base/text_file.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>

#include <array>
#include <cerrno>

#include "analyzer/base/error.hpp"
#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

std::string read_text_file(const std::string& path) {
  constexpr std::size_t kMostBytes = std::size_t{256} << 20;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error(errno, path, "cannot be opened");
  std::string text;
  std::array<char, 1 << 16> block{};
  while (const ssize_t got = ::read(file.get(), block.data(), block.size())) {
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw system_error(errno, path, "cannot be read");
    text.append(block.data(), static_cast<std::size_t>(got));
    if (text.size() > kMostBytes)
      throw Error(path, "is over 256 MiB", "Check that it is the file you meant.");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::vector<std::string> read_text_lines(const std::string& path) {
  std::vector<std::string> lines = absl::StrSplit(read_text_file(path), '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return lines;
}

}  // namespace flamewright
