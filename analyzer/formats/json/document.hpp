#pragma once

#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>
#include <optional>
#include <string_view>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/reading.hpp"
#include "analyzer/formats/weights.hpp"

// What the readers of JSON share.
namespace flamewright::json {

using Value = simdjson::dom::element;
using Array = simdjson::dom::array;

// Whether `head` starts an object that has `key` somewhere in it.
inline bool mentions_key(std::string_view head, std::string_view key) {
  const std::size_t start = head.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && head[start] == '{' &&
         scan::contains(head, fmt::format("\"{}\"", key));
}

// Empty when the member is missing or of another type.
template <class Type>
std::optional<Type> member(Value object, std::string_view key) {
  Type value{};
  return object[key].get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
}

inline std::string_view text_member(Value object, std::string_view key) {
  return member<std::string_view>(object, key).value_or("");
}

inline Error invalid(std::string_view format, std::string_view how) {
  return {{}, fmt::format("is not a valid {} file: {}", format, how), "Export the profile again."};
}

// A number, which some writers put in quotes.
inline Decimal decimal_of(Value value) {
  if (value.is_int64()) return {value.get_int64().value()};
  if (value.is_number()) return to_decimal(value.get_double().value());
  const auto quoted = value.is_string() ? parse_decimal(value.get_string().value()) : std::nullopt;
  if (!quoted) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
  return *quoted;
}

// The same for an index or id, which some write as 3.0.
inline std::int64_t integer_of(Value value) {
  const Decimal number = decimal_of(value);
  if (number.scale != 0 || number.too_large) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
  return number.digits;
}

inline double real_of(Value value) {
  if (value.is_number()) return value.get_double().value();
  const Decimal quoted = decimal_of(value);
  return static_cast<double>(quoted.digits) / std::pow(10.0, quoted.scale);
}

// A time or an amount, to the nearest whole. Its size leaves room for differences in 64 bits.
inline std::int64_t rounded(double value, double largest = 4e18) {
  if (!(std::abs(value) <= largest)) throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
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
  const auto value = member<Value>(object, key);
  return value && !value->is_null() ? std::optional(integer_of(*value)) : std::nullopt;
}

// Parses the input and gives it to `read`, turning what simdjson throws in there into Error. `mend` may
// change the text first.
template <class Read>
void read_document(Reading& reading, std::string_view format, const Read& read,
                   void (*mend)(Document&) = nullptr) {
  static_assert(Document::kPadding > simdjson::SIMDJSON_PADDING);
  Document file(reading.input);
  if (mend != nullptr) mend(file);
  simdjson::dom::parser parser;
  Value root;
  simdjson::error_code status = parser.allocate(file.bytes().size(), limits::kNestingDepth);
  if (status == simdjson::SUCCESS)
    status = parser.parse(file.bytes().data(), file.bytes().size(), false).get(root);
  if (status == simdjson::MEMALLOC) throw std::bad_alloc();
  if (status == simdjson::DEPTH_ERROR) throw nested_too_deeply();
  if (status != simdjson::SUCCESS) {
    throw Error({},
                fmt::format("looks like a {} file, but its JSON is cut off or damaged: {}", format,
                            simdjson::error_message(status)),
                "Copy or export it again.");
  }
  try {
    read(root);
  } catch (const simdjson::simdjson_error& error) {
    const simdjson::error_code code = error.error();
    throw invalid(format, code == simdjson::NUMBER_ERROR ? "a weight, time or index is not a fitting number"
                          : code == simdjson::NO_SUCH_FIELD ? "a member that it needs is missing"
                                                            : "a member has the wrong type");
  }
}

}  // namespace flamewright::json
