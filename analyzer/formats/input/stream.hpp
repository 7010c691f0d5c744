#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace flamewright {

// Bytes in order, with a look ahead. Failures throw Error without a place.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // The next `size` bytes, left unread. Fewer only at the end. Valid until the next call.
  std::string_view peek(std::size_t size);
  // Fills `target`, or as much of it as is left, and returns the count.
  std::size_t read(char* target, std::size_t size);
  // Passes over bytes that peek() has shown.
  void skip(std::size_t size) { position_ += size; }

  // Whether the bytes ended where their encoding does not allow it. Known once the end is reached.
  virtual bool cut_off() const { return false; }

 protected:
  // Writes at least one byte, or none at the end.
  virtual std::size_t produce(char* target, std::size_t size) = 0;

 private:
  std::size_t fill(char* target, std::size_t size);

  std::string ahead_;
  std::size_t position_ = 0;
  bool ended_ = false;
};

using StreamPointer = std::unique_ptr<ByteStream>;

// Each wraps `stream` in a decoder and returns true, if its first bytes ask for one.
// `stored` counts the bytes read from the file itself, so that compressing twice gains no higher limit.
bool decompress_if_needed(StreamPointer& stream, const std::uint64_t& stored);
// Gives UTF-8 or plain bytes, without a byte-order mark, in lines that end in LF or CRLF.
bool decode_text_if_needed(StreamPointer& stream);

}  // namespace flamewright
