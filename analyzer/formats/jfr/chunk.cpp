#include "analyzer/formats/jfr/chunk.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>

#include "analyzer/base/error.hpp"
#include "analyzer/base/limits.hpp"

namespace flamewright::jfr {
namespace {

constexpr int kDeepestType = 32;
constexpr std::uint64_t kMetadataEvent = 0, kConstantsEvent = 1;

Error damaged_chunk(std::string_view how) {
  return {{},
          fmt::format("is a damaged JFR file: {}", how),
          "Copy it again, or dump the recording anew with 'jcmd PID JFR.dump'."};
}

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

Type::Encoding encoding_of(std::string_view name) {
  using enum Type::Encoding;
  if (name == "int" || name == "long" || name == "short" || name == "char") return varint;
  if (name == "boolean" || name == "byte") return byte;
  if (name == "float") return float32;
  if (name == "double") return float64;
  return name == "java.lang.String" ? string : fields;
}

}  // namespace

std::uint64_t Chunk::size_of(std::string_view header) {
  if (!header.starts_with(std::string_view("FLR\0", 4))) throw damaged_chunk("a chunk has no header");
  const std::uint64_t major = big_endian(header.substr(4, 2));
  if (major != 1 && major != 2) {
    throw Error({}, fmt::format("is a JFR file of version {}, and only 1 and 2 are read", major),
                "Record with JDK 11 or later, or OpenJDK 8u262.");
  }
  const std::uint64_t size = big_endian(header.substr(8, 8));
  if (size < kHeaderBytes) throw damaged_chunk("a chunk is smaller than its header");
  return size;
}

Chunk::Chunk(std::string_view bytes) : bytes_(bytes), budget_(bytes.size() * limits::kExpansionFactor) {
  const auto word = [&](std::size_t at) { return big_endian(bytes.substr(at, 8)); };
  constexpr std::uint64_t kLatest = std::uint64_t{1} << 62;
  start_time_ = static_cast<std::int64_t>(std::min(word(32), kLatest));
  duration_ = static_cast<std::int64_t>(std::min(word(40), kLatest - 1));
  start_ticks_ = static_cast<std::int64_t>(word(48));
  ticks_per_second_ = static_cast<std::int64_t>(word(56));
  if (ticks_per_second_ <= 0) throw damaged_chunk("its clock has no rate");
  if (word(24) == 0)
    throw damaged_chunk("a chunk was never finished, and lacks the description of its events");
  read_metadata(word(24));
  read_constants(word(16));
}

std::int64_t Chunk::nanos_of(std::int64_t ticks) const {
  constexpr double kLongest = 1e18;
  return std::llround(
      std::clamp(static_cast<double>(ticks) * (1e9 / static_cast<double>(ticks_per_second_)), 0.0, kLongest));
}

std::int64_t Chunk::nanos_since_start(std::int64_t timestamp) const {
  return nanos_of(static_cast<std::int64_t>(static_cast<std::uint64_t>(timestamp) -
                                            static_cast<std::uint64_t>(start_ticks_)));
}

void Chunk::spend(std::uint64_t bytes) {
  if (bytes > budget_)
    throw damaged_chunk("it expands to far more data than a recording of its size could hold");
  budget_ -= bytes;
}

std::string_view Chunk::take(std::size_t& at, std::uint64_t size) {
  if (at > bytes_.size() || size > bytes_.size() - at)
    throw damaged_chunk("a value reaches past the end of its chunk");
  spend(size);
  at += size;
  return bytes_.substr(at - size, size);
}

// As LEB128, but the ninth byte has eight bits.
std::uint64_t Chunk::varint(std::size_t& at) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(take(at, 1).front());
    if (shift == 56) return value | byte << shift;
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

// NOLINTBEGIN(misc-no-recursion): each is bounded by kDeepestType
std::string Chunk::string(std::size_t& at, int depth) {
  enum : std::uint8_t { kNull, kEmpty, kConstant, kUtf8, kUtf16, kLatin1 };
  const int encoding = take(at, 1).front();
  if (encoding == kNull || encoding == kEmpty) return {};
  const std::uint64_t number = varint(at);
  if (encoding == kUtf8) return std::string(take(at, number));
  if (encoding == kConstant) {
    const auto constant = constants_.find(std::pair(string_type_, number));
    std::size_t place = constant == constants_.end() ? 0 : constant->second;
    return place == 0 || depth > kDeepestType ? "" : string(place, depth + 1);
  }
  if (encoding != kUtf16 && encoding != kLatin1) throw damaged_chunk("a string has an unknown encoding");
  std::u16string units;
  while (units.size() < number)
    units += static_cast<char16_t>(encoding == kUtf16 ? varint(at)
                                                      : static_cast<unsigned char>(take(at, 1).front()));
  return boost::locale::conv::utf_to_utf<char>(units);
}

void Chunk::skip(const Type& type, std::size_t& at, int depth) {
  using Encoding = Type::Encoding;
  if (type.encoding == Encoding::varint) {
    varint(at);
  } else if (type.encoding == Encoding::string) {
    string(at, kDeepestType + 1);
  } else if (type.encoding != Encoding::fields) {
    take(at, type.encoding == Encoding::byte ? 1 : type.encoding == Encoding::float32 ? 4 : 8);
  } else {
    if (type.fields.empty() || depth > kDeepestType)
      throw damaged_chunk("a type is not described, or holds itself");
    for (const Field& field : type.fields) skip_field(field, at, depth + 1);
  }
}

void Chunk::skip_field(const Field& field, std::size_t& at, int depth) {
  for (std::uint64_t left = field.is_array ? varint(at) : 1; left > 0; --left) {
    if (field.is_constant) {
      varint(at);
    } else {
      skip(*field.type, at, depth);
    }
  }
}

// The description is a tree, like XML's, in which a "class" has "field" elements.
void Chunk::read_element(std::size_t& at, const std::vector<std::string>& strings, Type* owner, int depth) {
  const auto next_string = [&]() -> const std::string& {
    const std::uint64_t index = varint(at);
    if (index >= strings.size() || depth > kDeepestType)
      throw damaged_chunk("its description of events can't be read");
    spend(strings[index].size());
    return strings[index];
  };
  const std::string& kind = next_string();
  std::map<std::string_view, std::string_view> attributes;
  for (std::uint64_t left = varint(at); left > 0; --left) {
    const std::string& key = next_string();
    attributes[key] = next_string();
  }
  const auto type_in = [&](std::string_view key) {
    std::uint64_t id = 0;
    if (!absl::SimpleAtoi(std::string(attributes[key]), &id)) throw damaged_chunk("a type has no id");
    return &types_[id];
  };
  Type* const type = kind == "class" ? type_in("id") : nullptr;
  if (type != nullptr) {
    type->name = attributes["name"];
    type->encoding = encoding_of(type->name);
    if (type->encoding == Type::Encoding::string) string_type_ = type;
  } else if (kind == "field" && owner != nullptr) {
    owner->fields.push_back({std::string(attributes["name"]), type_in("class"),
                             attributes["dimension"] == "1", attributes["constantPool"] == "true"});
  }
  for (std::uint64_t left = varint(at); left > 0; --left) read_element(at, strings, type, depth + 1);
}
// NOLINTEND(misc-no-recursion)

void Chunk::read_metadata(std::size_t at) {
  varint(at);  // its size
  if (varint(at) != kMetadataEvent) throw damaged_chunk("its description of events is missing");
  for (int unused = 0; unused < 3; ++unused) varint(at);  // a time, a duration and an id
  std::vector<std::string> strings;
  for (std::uint64_t left = varint(at); left > 0; --left) strings.push_back(string(at, 0));
  read_element(at, strings, nullptr, 0);
}

// Each batch of constants says how far back the one before it is.
void Chunk::read_constants(std::size_t batch) {
  while (batch != 0) {
    std::size_t at = batch;
    varint(at);  // its size
    if (varint(at) != kConstantsEvent) throw damaged_chunk("its constants are missing");
    for (int unused = 0; unused < 2; ++unused) varint(at);  // a time and a duration
    const std::uint64_t step = varint(at);
    take(at, 1);  // why it was written
    for (std::uint64_t pools = varint(at); pools > 0; --pools) {
      const Type& type = types_[varint(at)];
      for (std::uint64_t left = varint(at); left > 0; --left) {
        const std::uint64_t key = varint(at);
        constants_[{&type, key}] = at;
        skip(type, at, 0);
      }
    }
    batch = step == 0 ? 0 : batch + step;
  }
}

void Chunk::for_each_event(absl::FunctionRef<void(const Value&)> visit) {
  for (std::size_t start = kHeaderBytes; start < bytes_.size();) {
    std::size_t at = start;
    const std::uint64_t size = varint(at), id = varint(at);
    if (size < at - start || size > bytes_.size() - start)
      throw damaged_chunk("an event has an impossible size");
    const auto type = types_.find(id);
    if (id > kConstantsEvent && type != types_.end()) visit({*this, type->second, at});
    start += size;
  }
}

const Field* Chunk::find_field(const Type& type, std::string_view name, std::size_t& at) {
  for (const Field& field : type.fields) {
    if (field.name == name) return &field;
    skip_field(field, at, 0);
  }
  return nullptr;
}

Value Chunk::value_of(const Field& field, std::size_t at) {
  if (!field.is_constant) return {*this, *field.type, at};
  const auto constant = constants_.find(std::pair(field.type, varint(at)));
  return constant == constants_.end() ? Value() : Value(*this, *field.type, constant->second);
}

Value Value::operator[](std::string_view name) const {
  std::size_t at = position_;
  const Field* field = *this ? chunk_->find_field(*type_, name, at) : nullptr;
  return field == nullptr || field->is_array ? Value() : chunk_->value_of(*field, at);
}

std::vector<Value> Value::elements(std::string_view name) const {
  std::size_t at = position_;
  const Field* field = *this ? chunk_->find_field(*type_, name, at) : nullptr;
  std::vector<Value> values;
  if (field == nullptr || !field->is_array) return values;
  const Field element{.type = field->type, .is_constant = field->is_constant};
  for (std::uint64_t left = chunk_->varint(at); left > 0; --left) {
    values.push_back(chunk_->value_of(element, at));
    chunk_->skip_field(element, at, 0);
  }
  return values;
}

std::int64_t Value::integer() const {
  std::size_t at = position_;
  if (*this && type_->encoding == Type::Encoding::byte) return chunk_->take(at, 1).front();
  return *this && type_->encoding == Type::Encoding::varint ? static_cast<std::int64_t>(chunk_->varint(at))
                                                            : 0;
}

std::string Value::text() const {
  const Value string = *this && type_->fields.size() == 1 ? (*this)[type_->fields.front().name] : *this;
  std::size_t at = string.position_;
  return string && string.type_->encoding == Type::Encoding::string ? chunk_->string(at, 0) : "";
}

}  // namespace flamewright::jfr
