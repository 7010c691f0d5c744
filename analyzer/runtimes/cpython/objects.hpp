#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>

#include "analyzer/runtimes/cpython/layout.hpp"

namespace flamewright::cpython {

// The start of a code object. Its fields are addresses of other objects.
struct CodeHeader {
  std::uint64_t name = 0;
  std::uint64_t qualified_name = 0;  // 0 before 3.11
  std::uint64_t file = 0;
  std::uint64_t line_table = 0;
  std::uint32_t first_line = 0;
  std::uint32_t cookie = 0;

  bool operator==(const CodeHeader&) const = default;
};

// Objects as they were at a sample, by address.
using ObjectCopies = absl::flat_hash_map<std::uint64_t, std::string_view>;

// Reads Python objects from a process. Each result is empty unless the object is of the right type.
class ObjectReader {
 public:
  // Both must outlive it.
  ObjectReader(Target& target, const Layout& layout) : target_(target), layout_(layout) {}

  // One that reads only from `copies`, which must outlive it.
  ObjectReader of_copies(const ObjectCopies& copies) const;

  // 0 when it can't be read.
  std::uint64_t word(std::uint64_t address) { return target_.value<std::uint64_t>(address).value_or(0); }
  // Valid until the next call of any function.
  std::string_view type_name(std::uint64_t object) {
    return name_of_type(word(object + layout_.offsets.type));
  }

  std::optional<CodeHeader> code(std::uint64_t address);
  // In UTF-8.
  std::optional<std::string> string(std::uint64_t address);
  std::optional<std::string> bytes(std::uint64_t address);

 private:
  std::optional<std::string> part(std::uint64_t object, std::uint64_t offset, std::size_t size);
  std::string_view name_of_type(std::uint64_t type);
  std::optional<std::string> header(std::uint64_t address, std::size_t size, std::string_view type);

  Target& target_;
  const Layout& layout_;
  const ObjectCopies* copies_ = nullptr;
  absl::flat_hash_map<std::uint64_t, std::string> type_names_;
};

}  // namespace flamewright::cpython
