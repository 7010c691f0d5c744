#include "analyzer/base/text_file.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "analyzer/base/error.hpp"
#include "analyzer/base/limits.hpp"
#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

std::string read_to_end(int descriptor) {
  std::string bytes;
  std::array<char, 16384> block;
  while (const ssize_t length = TEMP_FAILURE_RETRY(::read(descriptor, block.data(), block.size()))) {
    if (length < 0) throw system_error(errno, {}, "cannot be read");
    bytes.append(block.data(), static_cast<std::size_t>(length));
    if (bytes.size() > limits::kSmallFileBytes) {
      errno = EFBIG;
      throw Error({}, fmt::format("is over the size limit of {} MiB", limits::kSmallFileBytes >> 20),
                  "Check that it is the file you meant.");
    }
  }
  return bytes;
}

std::optional<std::string> try_read_file(const std::filesystem::path& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  try {
    return file ? std::optional(read_to_end(file.get())) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string read_text_file(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw system_error(errno, path, "cannot be opened", "Check the path and its permissions.");
  std::string text = placing_errors(path, [&] { return read_to_end(file.get()); });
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
