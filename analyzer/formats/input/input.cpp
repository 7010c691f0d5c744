#include "analyzer/formats/input/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "analyzer/base/error.hpp"
#include "analyzer/base/unique_fd.hpp"

namespace flamewright {
namespace {

// Files are read rather than mapped, so that memory does not grow with them.
class DescriptorStream final : public ByteStream {
 public:
  DescriptorStream(UniqueFd fd, std::uint64_t& position) : fd_(std::move(fd)), consumed_(position) {}

 private:
  std::size_t produce(char* target, std::size_t size) override {
    ssize_t count = 0;
    while ((count = ::read(fd_.get(), target, size)) < 0) {
      if (errno != EINTR) throw system_error(errno, {}, "can't be read");
    }
    consumed_ += static_cast<std::uint64_t>(count);
    return static_cast<std::size_t>(count);
  }

  UniqueFd fd_;
  std::uint64_t& consumed_;
};

class MemoryStream final : public ByteStream {
 public:
  MemoryStream(std::string_view bytes, std::uint64_t& position) : bytes_(bytes), consumed_(position) {}

 private:
  std::size_t produce(char* target, std::size_t size) override {
    const std::size_t count = bytes_.copy(target, size, consumed_);
    consumed_ += count;
    return count;
  }

  std::string_view bytes_;
  std::uint64_t& consumed_;
};

}  // namespace

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

bool Input::add_decoders() {
  // Twice, because a pprof file is gzip already when someone compresses it.
  const bool compressed = decompress_if_needed(stream_, *stored_position_);
  if (compressed) decompress_if_needed(stream_, *stored_position_);
  return decode_text_if_needed(stream_) || compressed;
}

Input Input::open(const std::string& path) {
  const bool standard = path == "-";
  Input input(input_name(path));
  UniqueFd fd(standard ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                       : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) {
    throw system_error(errno, input.name_, "can't be opened", "Check the path and its permissions.");
  }
  if (S_ISDIR(status.st_mode)) throw Error(input.name_, "is a directory", "Name one of the files in it.");
  const bool regular = S_ISREG(status.st_mode);
  if (regular) input.stored_size_ = static_cast<std::uint64_t>(status.st_size);
  // A larger pipe lets the writer run on while we parse. Being refused one is harmless.
  if (S_ISFIFO(status.st_mode)) ::fcntl(fd.get(), F_SETPIPE_SZ, 1 << 20);
  input.stream_ = std::make_unique<DescriptorStream>(std::move(fd), *input.stored_position_);
  if (!input.add_decoders() && regular && !standard) input.plain_path_ = path;
  return input;
}

Input Input::from_memory(std::string name, std::string_view bytes) {
  Input input(std::move(name));
  input.stored_size_ = bytes.size();
  input.stream_ = std::make_unique<MemoryStream>(bytes, *input.stored_position_);
  input.add_decoders();
  return input;
}

}  // namespace flamewright
