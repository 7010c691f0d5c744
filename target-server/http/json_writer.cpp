#include "target-server/http/json_writer.hpp"

namespace flamewright::http {

void JsonWriter::quote(std::string_view value) {
  constexpr std::string_view kHex = "0123456789abcdef";
  output_ += '"';
  for (const char c : value) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      output_.append("\\u00").append({kHex[c >> 4], kHex[c & 15]});
    } else {
      output_ += c;
    }
  }
  output_ += '"';
}

void JsonWriter::key(std::string_view name) {
  if (output_.back() != '{') output_ += ',';
  quote(name);
  output_ += ':';
}

JsonWriter& JsonWriter::open(std::string_view name) {
  key(name);
  output_ += '{';
  return *this;
}

JsonWriter& JsonWriter::close() {
  output_ += '}';
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view name, std::string_view value) {
  key(name);
  quote(value);
  return *this;
}

JsonWriter& JsonWriter::truth(std::string_view name, bool value) {
  key(name);
  output_ += value ? "true" : "false";
  return *this;
}

JsonWriter& JsonWriter::list(std::string_view name, const std::vector<int>& values) {
  key(name);
  output_ += '[';
  for (const int value : values)
    output_.append(output_.back() == '[' ? "" : ",").append(std::to_string(value));
  output_ += ']';
  return *this;
}

}  // namespace flamewright::http
