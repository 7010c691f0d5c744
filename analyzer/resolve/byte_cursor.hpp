#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace flamewright {

// Reads untrusted little-endian data. Past the end it gives zeros and stays failed, so one check of ok()
// serves a whole run of reads.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes, std::uint64_t position = 0) : bytes_(bytes) { skip(position); }

  bool ok() const { return ok_; }
  bool at_end() const { return position_ == bytes_.size(); }
  std::size_t position() const { return position_; }
  std::string_view rest() const { return bytes_.substr(position_); }

  void fail() {
    ok_ = false;
    position_ = bytes_.size();
  }

  std::string_view take(std::uint64_t size) {
    if (size > bytes_.size() - position_) {
      fail();
      return {};
    }
    position_ += size;
    return {bytes_.data() + position_ - size, size};
  }
  void skip(std::uint64_t size) { take(size); }

  std::string_view take_array(std::uint64_t count, std::size_t item_size) {
    return take(count > bytes_.size() ? ~std::uint64_t{0} : count * item_size);
  }

  template <class Plain>
  Plain read() {
    Plain value{};
    const std::string_view bytes = take(sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
  std::uint8_t u8() { return read<std::uint8_t>(); }
  std::uint16_t u16() { return read<std::uint16_t>(); }
  std::uint32_t u32() { return read<std::uint32_t>(); }
  std::uint64_t u64() { return read<std::uint64_t>(); }

  std::uint64_t uleb() { return leb(false); }
  std::int64_t sleb() { return static_cast<std::int64_t>(leb(true)); }

  // Up to the next zero byte, which is skipped, or to the end.
  std::string_view c_string() {
    const std::string_view text = rest().substr(0, rest().find('\0'));
    position_ = std::min(position_ + text.size() + 1, bytes_.size());
    return text;
  }

 private:
  std::uint64_t leb(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = u8();
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 57) value |= ~std::uint64_t{0} << (shift + 7);
      return value;
    }
    fail();
    return 0;
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
  bool ok_ = true;
};

}  // namespace flamewright
