#include "collector/machine/files.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/base/unique_fd.hpp"

namespace flamewright {

std::string read_kernel_file(const std::string& path) {
  std::string text = try_read_file(path).value_or("");
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::vector<std::string> read_kernel_lines(const std::string& path) {
  return absl::StrSplit(read_kernel_file(path), '\n', absl::SkipEmpty());
}

std::string read_kernel_field(const std::string& path, std::string_view key) {
  for (const std::string& line : read_kernel_lines(path)) {
    if (line.starts_with(key))
      return std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  }
  return {};
}

void write_kernel_file(const std::string& path, const std::string& value) {
  const UniqueFd file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  const std::string line = value + '\n';
  if (!file || ::write(file.get(), line.data(), line.size()) != std::ssize(line)) {
    const int code = errno;
    throw system_error(code, path, fmt::format("cannot be set to {}", value));
  }
}

// Not std::filesystem, which makes a path of each entry: the agent lists all of /proc twice a second.
std::vector<std::int32_t> numbered_entries(const std::string& directory) {
  std::vector<std::int32_t> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(::opendir(directory.c_str()), ::closedir);
  while (const dirent* const entry = entries ? ::readdir(entries.get()) : nullptr) {
    if (std::int32_t number = 0; absl::SimpleAtoi(entry->d_name, &number)) numbers.push_back(number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::int32_t number_or_zero(std::string_view text) {
  std::int32_t number = 0;
  return absl::SimpleAtoi(absl::string_view(text.data(), text.size()), &number) ? number : 0;
}

}  // namespace flamewright
