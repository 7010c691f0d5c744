#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "analyzer/runtimes/v8/identity.h"
#include "analyzer/runtimes/v8/layout.hpp"

namespace flamewright::v8 {

// 0 when `now` is earlier.
inline std::uint64_t nanos_between(std::int64_t then, std::int64_t now) {
  return now > then ? static_cast<std::uint64_t>(now) - static_cast<std::uint64_t>(then) : 0;
}

// A copy of the start of an object. What lies outside it reads as 0.
struct Fields {
  std::string bytes;

  template <class Value = std::uint64_t>
  Value at(std::size_t offset) const {
    Value value = 0;
    if (offset < bytes.size() && bytes.size() - offset >= sizeof value)
      std::memcpy(&value, &bytes[offset], sizeof value);
    return value;
  }
  std::int32_t small_integer(std::size_t offset) const { return at<std::int32_t>(offset + 4); }
};

// Reads the objects of a process's V8 heaps, by their tagged addresses.
class Heap {
 public:
  static constexpr std::size_t kArrayStart = 16;

  Heap(Target& target, const Layout& layout) : target_(target), layout_(layout) {}

  const Layout& layout() const { return layout_; }

  // After a refusal, the end of the process or too much reading, nothing more is tried until the next sample.
  void start_sample(std::int64_t time);
  bool is_closed() const { return failure_ != ReadFailure::none; }
  ReadFailure failure() const { return failure_; }

  // These give nothing, or 0, for what can't be read.
  Fields memory(std::uint64_t address, std::size_t size);
  Fields fields(std::uint64_t object, std::size_t size);
  std::uint32_t type_by_map(std::uint64_t map);
  bool is(const Fields& object, std::uint32_t type) { return type != 0 && type_by_map(object.at(0)) == type; }
  Fields byte_array(std::uint64_t object, std::size_t start = kArrayStart);
  std::uint64_t element(std::uint64_t array, std::uint64_t index);

  // Empty when it is no string, or longer than `most`.
  std::optional<std::u16string> characters(std::uint64_t string, std::size_t most);
  // As UTF-8. A long one is cut.
  std::optional<std::string> text(std::uint64_t string);
  // Whether the last of those failed since the collector was moving the string.
  bool was_moving() const { return was_moving_; }

 private:
  struct Piece {
    std::uint64_t string;
    std::size_t start;
    std::size_t length;
  };

  std::optional<std::u16string> start_of_string(std::uint64_t string, std::size_t length);
  bool spend(std::uint64_t bytes);
  bool append_flat(std::uint64_t address, const Piece& piece, bool is_one_byte, std::u16string& to);

  Target& target_;
  Layout layout_;
  ReadFailure failure_ = ReadFailure::none;
  bool was_moving_ = false;
  std::int64_t time_ = 0;
  std::uint64_t spent_ = 0;  // bytes read, less those that the time since has paid for
  absl::flat_hash_map<std::uint64_t, std::uint32_t> types_;  // by map
};

}  // namespace flamewright::v8
