#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "analyzer/formats/input/stream.hpp"

namespace flamewright {

// For messages: the path, or "standard input" for "-".
std::string input_name(const std::string& path);

// The content of a file, a pipe or a buffer, once decompressed and, if it is wide text, made UTF-8.
// Failures while reading throw Error without a place.
class Input {
 public:
  static constexpr std::size_t kHeadBytes = std::size_t{256} << 10;

  // "-" is standard input.
  static Input open(const std::string& path);
  // `bytes` must outlive the input.
  static Input from_memory(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }
  // The path of a regular file that holds just these bytes, and so can be mapped. Otherwise empty.
  const std::string& plain_path() const { return plain_path_; }

  // The first kHeadBytes, for telling formats apart. Valid until stream() is used.
  std::string_view head() { return stream_->peek(kHeadBytes); }
  ByteStream& stream() { return *stream_; }

  // For progress, in bytes as they are stored. The size of a pipe is 0.
  std::uint64_t stored_size() const { return stored_size_; }
  std::uint64_t stored_position() const { return *stored_position_; }

 private:
  explicit Input(std::string name) : name_(std::move(name)) {}
  bool add_decoders();

  std::string name_;
  std::string plain_path_;
  std::uint64_t stored_size_ = 0;
  std::unique_ptr<std::uint64_t> stored_position_ = std::make_unique<std::uint64_t>(0);
  StreamPointer stream_;
};

}  // namespace flamewright
