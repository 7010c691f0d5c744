#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "analyzer/base/error.hpp"

namespace flamewright::pprof {

inline Error damaged(std::string_view how) {
  return {{}, fmt::format("is a damaged or cut-off pprof file: {}", how), "Copy or record it again."};
}

// Walks the fields of one message. protozero only asserts that a field has the type asked for; this checks.
template <class Field>
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() {
    if (!reader_.next()) return false;
    field_ = static_cast<Field>(reader_.tag());
    type_ = reader_.wire_type();
    if (is_number()) {
      number_ = reader_.get_int64();
    } else if (is_bytes()) {
      const protozero::data_view view = reader_.get_view();
      bytes_ = {view.data(), view.size()};
    } else {
      reader_.skip();
    }
    return true;
  }

  Field field() const { return field_; }
  bool is_number() const { return type_ == protozero::pbf_wire_type::varint; }
  bool is_bytes() const { return type_ == protozero::pbf_wire_type::length_delimited; }

  std::int64_t number() const {
    if (!is_number()) throw damaged("a field that should be a number is not");
    return number_;
  }

  std::string_view bytes() const {
    if (!is_bytes()) throw damaged("a field that should have a length has none");
    return bytes_;
  }

  // A repeated number may come packed or one at a time. Stops once there are more than `most`.
  void append_numbers(std::vector<std::int64_t>& numbers, std::size_t most) const {
    if (numbers.size() > most) return;
    if (is_number()) return numbers.push_back(number_);
    const char* position = bytes().data();
    for (const char* const end = position + bytes_.size(); position != end && numbers.size() <= most;) {
      numbers.push_back(static_cast<std::int64_t>(protozero::decode_varint(&position, end)));
    }
  }

 private:
  protozero::pbf_reader reader_;
  Field field_{};
  protozero::pbf_wire_type type_{};
  std::int64_t number_ = 0;
  std::string_view bytes_;
};

// Of a packed field. Each number has one byte without the high bit.
inline std::size_t count_numbers(std::string_view packed) {
  return static_cast<std::size_t>(
      std::ranges::count_if(packed, [](char byte) { return (byte & 0x80) == 0; }));
}

// The number in one field of `message`, or `absent`.
template <class Field>
std::int64_t number_in(std::string_view message, Field wanted, std::int64_t absent = 0) {
  for (Fields<Field> fields(message); fields.next();) {
    if (fields.field() == wanted) absent = fields.number();
  }
  return absent;
}

// Calls `visit` with the bytes of each field of `message` that is `wanted`.
template <class Field, class Visit>
void for_each_in(std::string_view message, Field wanted, const Visit& visit) {
  for (Fields<Field> fields(message); fields.next();) {
    if (fields.field() == wanted) visit(fields.bytes());
  }
}

}  // namespace flamewright::pprof
