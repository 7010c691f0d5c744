#pragma once

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <string_view>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/json/pack.hpp"
#include "analyzer/formats/json/value.hpp"
#include "analyzer/formats/reading.hpp"
#include "analyzer/formats/weights.hpp"

// What the readers of JSON share.
namespace flamewright::json {

// Whether `head` starts an object that has `key` somewhere in it.
inline bool mentions_key(std::string_view head, std::string_view key) {
  const std::size_t start = head.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && head[start] == '{' &&
         scan::contains(head, fmt::format("\"{}\"", key));
}

// Empty when the member is missing or of another type.
template <class Type>
std::optional<Type> member(Value object, std::string_view key) {
  const std::optional<Value> value = object.find(key);
  return value ? value->as<Type>() : std::nullopt;
}

inline std::string_view text_member(Value object, std::string_view key) {
  return member<std::string_view>(object, key).value_or("");
}

inline Error invalid(std::string_view format, std::string_view how) {
  return {{}, fmt::format("is not a valid {} file: {}", format, how), "Export the profile again."};
}

inline Mismatch unfitting_number() {
  return Mismatch("a weight, time or index is not a number, or is out of range");
}

// A number, which some writers put in quotes.
inline Decimal decimal_of(Value value) {
  if (const auto whole = value.as<std::int64_t>()) return {*whole};
  if (const auto real = value.as<double>()) return to_decimal(*real);
  const auto quoted = parse_decimal(value.as<std::string_view>().value_or(""));
  if (!quoted) throw unfitting_number();
  return *quoted;
}

// The same for an index or id, which some write as 3.0.
inline std::int64_t integer_of(Value value) {
  const Decimal number = decimal_of(value);
  if (number.scale != 0 || number.too_large) throw unfitting_number();
  return number.digits;
}

inline double real_of(Value value) {
  if (const auto real = value.as<double>()) return *real;
  const Decimal quoted = decimal_of(value);
  return static_cast<double>(quoted.digits) / std::pow(10.0, quoted.scale);
}

// A time or an amount, to the nearest whole. Its size leaves room for differences in 64 bits.
inline std::int64_t rounded(double value, double largest = 4e18) {
  if (!(std::abs(value) <= largest)) throw unfitting_number();
  return std::llround(value);
}

// A process or thread id, which may be text such as "126.1". 0 when it is no number.
inline std::int32_t id_member(Value object, std::string_view key) {
  std::string_view text = text_member(object, key);
  const std::int64_t id = member<std::int64_t>(object, key)
                              .value_or(scan::integer<std::int64_t>(scan::take_until(text, '.')).value_or(0));
  return id > 0 && id <= INT32_MAX ? static_cast<std::int32_t>(id) : 0;
}

inline std::optional<std::int64_t> integer_member(Value object, std::string_view key) {
  const auto value = object.find(key);
  return value && !value->is(Tag::null) ? std::optional(integer_of(*value)) : std::nullopt;
}

// Parses the input and gives it to `read`, turning a Mismatch in there into Error.
template <class Read>
void read_document(Reading& reading, std::string_view format, const Read& read,
                   OpenList open_list = OpenList::refused) {
  const Document packed = pack(reading.input, format, open_list);
  try {
    read(Value(packed.data()));
  } catch (const Mismatch& mismatch) {
    throw invalid(format, mismatch.what());
  }
}

}  // namespace flamewright::json
