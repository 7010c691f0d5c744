#pragma once

#include <fmt/format.h>
#include <simdjson.h>

#include <optional>
#include <string_view>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/reading.hpp"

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

// Parses the input and gives it to `read`, turning what simdjson throws in there into Error.
template <class Read>
void read_document(Reading& reading, std::string_view format, const Read& read) {
  static_assert(Document::kPadding >= simdjson::SIMDJSON_PADDING);
  const Document file(reading.input.stream());
  simdjson::dom::parser parser;
  Value root;
  simdjson::error_code status = parser.allocate(file.bytes().size(), limits::kNestingDepth);
  if (status == simdjson::SUCCESS)
    status = parser.parse(file.bytes().data(), file.bytes().size(), false).get(root);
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
    throw invalid(format, error.what());
  }
}

}  // namespace flamewright::json
