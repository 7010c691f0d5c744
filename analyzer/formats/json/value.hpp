#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <protozero/varint.hpp>
#include <stdexcept>
#include <string_view>

// Parsed JSON, packed into about as many bytes as its text. A library's tree takes 7 to 11 times as many.
namespace flamewright::json {

// A value is not what its format asks for. what() says how.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The first byte of a packed value, and what follows it.
enum class Tag : char {
  null,
  no,
  yes,
  integer,  // a zigzag varint
  large,    // a varint, for a whole number of 2^63 or more
  real,     // a double
  string,   // a varint length, and the text
  array,    // a Length, and the elements
  object,   // a Length, and keys and values in turn
};
using Length = std::uint32_t;

class Array;

// Points into the packed document, which must outlive it.
class Value {
 public:
  Value() = default;
  explicit Value(const char* packed) : packed_(packed) {}

  bool is(Tag wanted) const { return tag() == wanted; }

  // Empty when it is of another type. A double may be written as any number.
  template <class Type>
  std::optional<Type> as() const;
  // The same, but throws Mismatch.
  template <class Type>
  Type get() const {
    const std::optional<Type> value = as<Type>();
    if (!value) throw Mismatch("a member has the wrong type");
    return *value;
  }

  // Empty when the member is missing, or this is no object.
  std::optional<Value> find(std::string_view key) const;
  // The same, but throws Mismatch.
  Value operator[](std::string_view key) const {
    const std::optional<Value> value = find(key);
    if (!value) throw Mismatch("a member that it needs is missing");
    return *value;
  }

  // Calls `visit` with each key and value of an object, until it returns false.
  template <class Visit>
  void for_each_member(const Visit& visit) const {
    if (!is(Tag::object)) return;
    const char* const end = next().packed_;
    for (Value key = first_inside(); key.packed_ != end;) {
      const std::string_view name = key.text();
      const Value value(name.data() + name.size());
      if (!visit(name, value)) return;
      key = value.next();
    }
  }

 private:
  friend class Array;
  static constexpr char kNull = static_cast<char>(Tag::null);

  Tag tag() const { return static_cast<Tag>(*packed_); }

  template <class Fixed>
  Fixed fixed() const {
    Fixed value{};
    std::memcpy(&value, packed_ + 1, sizeof value);
    return value;
  }

  // With the place after it.
  std::pair<std::uint64_t, const char*> varint() const {
    const char* place = packed_ + 1;
    const std::uint64_t value = protozero::decode_varint(&place, place + protozero::max_varint_length);
    return {value, place};
  }

  std::string_view text() const {
    const auto [size, start] = varint();
    return {start, size};
  }

  Value first_inside() const { return Value(packed_ + 1 + sizeof(Length)); }

  Value next() const {
    switch (tag()) {
      case Tag::integer:
      case Tag::large:
        return Value(varint().second);
      case Tag::real:
        return Value(packed_ + 1 + sizeof(double));
      case Tag::string:
        return Value(text().data() + text().size());
      case Tag::array:
      case Tag::object:
        return Value(first_inside().packed_ + fixed<Length>());
      default:
        return Value(packed_ + 1);
    }
  }

  const char* packed_ = &kNull;
};

class Array {
 public:
  class Iterator {
   public:
    explicit Iterator(Value value) : value_(value) {}
    Value operator*() const { return value_; }
    Iterator& operator++() {
      value_ = value_.next();
      return *this;
    }
    bool operator==(const Iterator& other) const { return value_.packed_ == other.value_.packed_; }

   private:
    Value value_;
  };

  Iterator begin() const { return Iterator(list_.first_inside()); }
  Iterator end() const { return Iterator(list_.next()); }
  bool empty() const { return begin() == end(); }

  // These two walk the list. Past its end, an element is null.
  std::size_t count() const {
    std::size_t count = 0;
    for (Iterator element = begin(); element != end(); ++element) ++count;
    return count;
  }
  Value element(std::size_t place) const {
    for (const Value value : *this) {
      if (place-- == 0) return value;
    }
    return {};
  }

 private:
  friend class Value;
  explicit Array(Value list) : list_(list) {}

  Value list_;
};

template <class Type>
std::optional<Type> Value::as() const {
  if constexpr (std::is_same_v<Type, Array>) {
    if (is(Tag::array)) return Array(*this);
  } else if constexpr (std::is_same_v<Type, std::string_view>) {
    if (is(Tag::string)) return text();
  } else {
    if (is(Tag::integer)) {
      const std::int64_t number = protozero::decode_zigzag64(varint().first);
      if (number >= 0 || std::is_signed_v<Type>) return static_cast<Type>(number);
    }
    if (is(Tag::large) && !std::is_same_v<Type, std::int64_t>) return static_cast<Type>(varint().first);
    if (is(Tag::real) && std::is_same_v<Type, double>) return static_cast<Type>(fixed<double>());
  }
  return std::nullopt;
}

inline std::optional<Value> Value::find(std::string_view key) const {
  std::optional<Value> found;
  for_each_member([&](std::string_view name, Value value) {
    if (name == key) found = value;
    return !found;
  });
  return found;
}

}  // namespace flamewright::json
