#include "analyzer/formats/input/stream.hpp"

#include <algorithm>

namespace flamewright {

std::size_t ByteStream::fill(char* target, std::size_t size) {
  std::size_t filled = 0;
  while (filled < size && !ended_) {
    const std::size_t count = produce(target + filled, size - filled);
    ended_ = count == 0;
    filled += count;
  }
  return filled;
}

std::string_view ByteStream::peek(std::size_t size) {
  // In growing steps, so that a small file does not pay for clearing a large buffer.
  constexpr std::size_t kFirstStep = 8192;
  while (ahead_.size() - position_ < size && !ended_) {
    ahead_.erase(0, position_);
    position_ = 0;
    const std::size_t held = ahead_.size();
    ahead_.resize(std::min(size, std::max(kFirstStep, 4 * held)));
    ahead_.resize(held + fill(ahead_.data() + held, ahead_.size() - held));
  }
  return std::string_view(ahead_).substr(position_, size);
}

std::size_t ByteStream::read(char* target, std::size_t size) {
  const std::size_t held = ahead_.copy(target, size, position_);
  position_ += held;
  return held + fill(target + held, size - held);
}

}  // namespace flamewright
