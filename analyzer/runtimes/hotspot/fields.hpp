#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace flamewright::hotspot {

// A field of a structure that was read from the JVM. 0 when the bytes do not hold it.
template <class Value = std::uint64_t>
Value field(std::string_view bytes, std::uint64_t offset) {
  Value value{};
  if (offset < bytes.size() && bytes.size() - offset >= sizeof value)
    std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

// HotSpot's CompressedReadStream: numbers of one to five bytes, of which each adds six bits.
class CompressedStream {
 public:
  // From JDK 20 no byte of a number is 0, so each is one higher.
  CompressedStream(std::string_view bytes, std::uint64_t position, int java_version)
      : bytes_(bytes), position_(position), excluded_(java_version >= 20 ? 1 : 0) {}

  bool ok() const { return position_ <= bytes_.size(); }
  std::uint8_t byte() { return field<std::uint8_t>(bytes_, position_++); }

  std::uint32_t number() {
    constexpr std::uint32_t kFirstThatContinues = 192;
    std::uint32_t sum = 0;
    for (int shift = 0; shift <= 24; shift += 6) {
      const std::uint32_t next = byte();
      sum += (next - excluded_) << shift;
      if (next < kFirstThatContinues) break;
    }
    return sum;
  }

  // In two's complement. The stream has the sign in the lowest bit.
  std::uint32_t signed_number() {
    const std::uint32_t coded = number();
    return (coded & 1) != 0 ? ~(coded >> 1) : coded >> 1;
  }

 private:
  std::string_view bytes_;
  std::uint64_t position_;
  std::uint32_t excluded_;
};

}  // namespace flamewright::hotspot
