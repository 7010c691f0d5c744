#include "analyzer/runtimes/cpython/objects.hpp"

#include <filesystem>

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::cpython {
namespace {

constexpr std::size_t kMostTypes = 4096, kLongestTypeName = 64, kLongestString = 4096;

// Python's strings are arrays of code points, which may be lone surrogates.
std::string utf8_of(std::string_view characters, std::size_t width) {
  std::u32string points;
  for (ByteCursor cursor(characters); !cursor.at_end();) {
    const char32_t point = width == 1 ? cursor.u8() : width == 2 ? cursor.u16() : cursor.u32();
    points += point > 0x10FFFF || (point >= 0xD800 && point < 0xE000) ? U'\uFFFD' : point;
  }
  return std::filesystem::path(points).string();
}

}  // namespace

ObjectReader ObjectReader::of_copies(const ObjectCopies& copies) const {
  ObjectReader reader(target_, layout_);
  reader.copies_ = &copies;
  return reader;
}

std::optional<std::string> ObjectReader::part(std::uint64_t object, std::uint64_t offset, std::size_t size) {
  if (copies_ == nullptr) return target_.bytes(object + offset, size);
  const auto copy = copies_->find(object);
  ByteCursor cursor(copy == copies_->end() ? "" : copy->second, offset);
  const std::string_view bytes = cursor.take(size);
  return cursor.ok() ? std::optional(std::string(bytes)) : std::nullopt;
}

std::string_view ObjectReader::name_of_type(std::uint64_t type) {
  if (const auto known = type_names_.find(type); known != type_names_.end()) return known->second;
  auto name = target_.c_string(word(type + layout_.offsets.type_name), kLongestTypeName);
  if (!name) return {};
  if (type_names_.size() == kMostTypes) type_names_.clear();
  return type_names_[type] = std::move(*name);
}

std::optional<std::string> ObjectReader::header(std::uint64_t address, std::size_t size,
                                                std::string_view type) {
  auto bytes = part(address, 0, size);
  // What was copied was in use.
  if (copies_ != nullptr) return bytes;
  if (!bytes || name_of_type(ByteCursor(*bytes, layout_.offsets.type).u64()) != type) return std::nullopt;
  return bytes;
}

std::optional<CodeHeader> ObjectReader::code(std::uint64_t address) {
  const cpython_offsets& at = layout_.offsets;
  const auto bytes = header(address, layout_.code_bytes, "code");
  if (!bytes) return std::nullopt;
  const auto field = [&](int offset) { return ByteCursor(*bytes, offset); };
  CodeHeader code{.name = field(at.name).u64(),
                  .qualified_name = at.qualified_name == 0 ? 0 : field(at.qualified_name).u64(),
                  .file = field(at.file).u64(),
                  .line_table = field(at.line_table).u64(),
                  .first_line = field(at.first_line).u32()};
  const std::uint32_t version =
      layout_.minor >= 12 ? field(at.first_line + CPYTHON_VERSION_AFTER_LINE).u32() : 0;
  const std::string name_hash = part(code.name, at.string_length + 8, 8).value_or("");
  code.cookie =
      cpython_cookie(ByteCursor(name_hash).u64(), code.file, code.line_table, code.first_line, version);
  return code;
}

std::optional<std::string> ObjectReader::string(std::uint64_t address) {
  const cpython_offsets& at = layout_.offsets;
  const auto bytes = header(address, at.ascii_data, "str");
  if (!bytes) return std::nullopt;
  const std::uint32_t state = ByteCursor(*bytes, at.string_state).u32() >> layout_.string_kind_shift;
  const std::size_t width = state & 7, length = ByteCursor(*bytes, at.string_length).u64();
  const bool is_compact = (state & 8) != 0, is_ascii = (state & 16) != 0;
  if (!is_compact || (width != 1 && width != 2 && width != 4) || length > kLongestString) return std::nullopt;
  auto characters = part(address, cpython_string_data(&layout_, state), length * width);
  if (is_ascii) return characters;
  return characters ? std::optional(utf8_of(*characters, width)) : std::nullopt;
}

std::optional<std::string> ObjectReader::bytes(std::uint64_t address) {
  const cpython_offsets& at = layout_.offsets;
  const auto start = header(address, at.bytes_data, "bytes");
  return start ? part(address, at.bytes_data, ByteCursor(*start, at.bytes_size).u64()) : std::nullopt;
}

}  // namespace flamewright::cpython
