#include "analyzer/formats/input/document.hpp"

#include <algorithm>
#include <new>

#include "analyzer/formats/input/limit_errors.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 16;

}  // namespace

Document::Document(Input& input) {
  if (input.stored_size() > limits::kDocumentBytes) throw document_too_large();
  while (const std::size_t count = input.stream().read(reserve(kBlockBytes), kBlockBytes)) commit(count);
  *reserve(1) = 0;
}

void Document::grow(std::size_t count) {
  constexpr std::size_t kLargest = limits::kDocumentBytes + kBlockBytes;
  if (size_ + count > kLargest) throw document_too_large();
  capacity_ = std::clamp(capacity_ + capacity_ / 2, size_ + count, kLargest);
  // realloc moves the pages of a large block instead of copying them.
  char* const old = data_.release();
  char* const grown = static_cast<char*>(std::realloc(old, capacity_));
  data_.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
}

}  // namespace flamewright
