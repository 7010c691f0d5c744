#include "analyzer/base/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kOutputBufferBytes = 256 << 10;

std::string directory_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }

// Hidden, so that a directory of profiles never seems to hold a half-written one.
std::string temporary_name(const std::string& directory) {
  static std::atomic<unsigned> serial;
  return fmt::format("{}/.flamewright-{}-{}.tmp", directory, ::getpid(), serial++);
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : name_(path) {
  struct stat existing{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    name_ = "standard output";
    fd_.reset(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(existing.st_mode)) {
    fd_.reset(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    std::error_code failure;
    destination_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path), failure);
    if (failure) throw system_error(failure.value(), name_, "cannot be written", "Check the path.");
    open_unpublished(directory_of(destination_));
    if (fd_ && exists) ::fchmod(fd_.get(), existing.st_mode & 0777);
  }
  if (!fd_) {
    throw system_error(errno, name_, "cannot be written",
                       "Name a file in a directory that exists and that you may write to.");
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

// A file with no name leaves nothing behind even after kill -9. Naming it later takes /proc.
void OutputFile::open_unpublished(const std::string& directory) {
  if (::access("/proc/self/fd", X_OK) == 0) {
    fd_.reset(::open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (fd_) return;
  }
  const std::string name = temporary_name(directory);
  fd_.reset(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  if (fd_) temporary_ = name;
}

bool OutputFile::is_terminal() const { return ::isatty(fd_.get()) == 1; }

void OutputFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kOutputBufferBytes) {
    write_through(buffer_);
    buffer_.clear();
  }
  if (bytes.size() > kOutputBufferBytes) {
    write_through(bytes);
  } else {
    buffer_ += bytes;
  }
}

void OutputFile::write_through(std::string_view bytes) {
  // Folded stacks keep every byte of a name, which is right for a file and not for a terminal.
  const std::string shown = is_terminal() ? printable_lines(bytes) : std::string();
  if (!shown.empty()) bytes = shown;
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd_.get(), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else if (errno != EINTR) {
      throw system_error(errno, name_, "writing failed", "Free some space, or write somewhere else.");
    }
  }
}

void OutputFile::commit() {
  write_through(buffer_);
  buffer_.clear();
  if (!destination_.empty()) publish();
}

void OutputFile::publish() {
  const auto check = [this](int result) {
    if (result != 0)
      throw system_error(errno, name_, "cannot be saved", "An earlier file there is unchanged.");
  };
  const std::string directory = directory_of(destination_);
  check(::fsync(fd_.get()));
  if (temporary_.empty()) {
    const std::string name = temporary_name(directory);
    const std::string unnamed = fmt::format("/proc/self/fd/{}", fd_.get());
    check(::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
    temporary_ = name;
  }
  check(::rename(temporary_.c_str(), destination_.c_str()));
  temporary_.clear();
  const UniqueFd parent(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent) ::fsync(parent.get());
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void refuse_to_overwrite(const std::string& output, const std::vector<std::string>& inputs) {
  std::error_code absent;
  // The shell may have pointed standard output at an input, as `>>` does.
  const bool standard = output.empty() || output == "-";
  const std::string target = standard ? "/dev/stdout" : output;
  if (!std::filesystem::is_regular_file(target, absent)) return;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(target, input == "-" ? "/dev/stdin" : input, absent)) {
      throw Error(standard ? input : output, "is also an input, and writing would destroy it",
                  "Choose another name for the output.");
    }
  }
}

}  // namespace flamewright
