#pragma once

#include <cstdlib>
#include <memory>
#include <string_view>

#include "analyzer/formats/input/input.hpp"

namespace flamewright {

// Bytes that must be in memory whole. Unlike a string, it never holds two copies of them while it grows.
class Document {
 public:
  Document() = default;
  // The rest of the input, followed by a zero byte that is not counted.
  explicit Document(Input& input);

  std::string_view bytes() const { return {data_.get(), size_}; }
  char* data() const { return data_.get(); }

  // Where `count` more bytes can be written. Throws Error past limits::kDocumentBytes.
  char* reserve(std::size_t count) {
    if (capacity_ - size_ < count) grow(count);
    return data_.get() + size_;
  }
  void commit(std::size_t count) { size_ += count; }

 private:
  void grow(std::size_t count);

  std::unique_ptr<char, decltype(&std::free)> data_{nullptr, std::free};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace flamewright
