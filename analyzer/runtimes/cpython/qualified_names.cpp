#include "analyzer/runtimes/cpython/qualified_names.hpp"

#include <algorithm>

namespace flamewright::cpython {
namespace {

// A search takes a few reads for each object, while samples wait.
constexpr std::size_t kMostObjectsSearched = 4096;
constexpr int kDeepestNesting = 8;

// Offsets that 3.9 and 3.10 share.
constexpr std::uint64_t kFirstField = 16;  // a size, or what a cell, static method or property holds
constexpr std::uint64_t kTupleItems = 24, kDictionaryKeys = 32, kCodeConstants = 56;
constexpr std::uint64_t kTypeFlags = 168, kTypeDictionary = 264;
constexpr std::uint64_t kIsHeapType = 1U << 9, kIsMetatype = 1U << 31;

struct FunctionOffsets {
  std::uint64_t code, globals, closure, qualified_name;
};
constexpr FunctionOffsets kFunctionIn39{16, 24, 48, 104}, kFunctionIn310{48, 16, 72, 40};

}  // namespace

std::string QualifiedNames::of(const cpython_frame& frame, const std::string& name) {
  const std::pair<std::uint64_t, std::uint32_t> key(frame.code, frame.cookie);
  if (!names_.contains(key) && name != "<module>") {
    // A module that has grown was still being imported.
    const std::uint64_t size = objects_.word(frame.place + kFirstField);
    if (std::exchange(module_sizes_[frame.place], size) != size) search(frame.place);
  }
  const auto found = names_.find(key);
  return found == names_.end() ? name : found->second;
}

void QualifiedNames::search(std::uint64_t globals) {
  globals_ = globals;
  queue_values(globals);
  for (std::size_t next = 0; next < std::min(queue_.size(), kMostObjectsSearched); ++next) {
    if (seen_.size() < kMostObjectsSearched && seen_.insert(queue_[next]).second) visit(queue_[next]);
  }
  seen_.clear();
  queue_.clear();
}

void QualifiedNames::visit(std::uint64_t object) {
  const std::string type(objects_.type_name(object));
  if (type == "function") {
    const FunctionOffsets& at = layout_.minor == 9 ? kFunctionIn39 : kFunctionIn310;
    if (objects_.word(object + at.globals) == globals_)
      add_code(objects_.word(object + at.code), objects_.word(object + at.qualified_name), 0);
    // A decorator keeps the function that it wraps in a cell.
    std::ranges::copy(tuple_items(objects_.word(object + at.closure)), std::back_inserter(queue_));
  } else if (type == "cell" || type == "staticmethod" || type == "classmethod" || type == "property") {
    std::ranges::copy(words(object + kFirstField, type == "property" ? 2 : 1), std::back_inserter(queue_));
  } else if ((objects_.word(objects_.word(object + layout_.offsets.type) + kTypeFlags) & kIsMetatype) != 0 &&
             (objects_.word(object + kTypeFlags) & kIsHeapType) != 0) {
    queue_values(objects_.word(object + kTypeDictionary));
  }
}

void QualifiedNames::add_code(std::uint64_t code, std::uint64_t qualified_name, int depth) {
  const auto header = objects_.code(code);
  if (!header || depth == kDeepestNesting || seen_.size() >= kMostObjectsSearched) return;
  const auto name = objects_.string(header->name);
  // functools.wraps gives a wrapper the name of another function.
  if (const auto qualified = objects_.string(qualified_name);
      name && qualified && qualified->ends_with("." + *name))
    names_.try_emplace({code, header->cookie}, *qualified);
  if (!seen_.insert(code).second) return;
  const std::vector<std::uint64_t> constants = tuple_items(objects_.word(code + kCodeConstants));
  for (std::size_t index = 1; index < constants.size(); ++index)
    add_code(constants[index - 1], constants[index], depth + 1);
}

std::vector<std::uint64_t> QualifiedNames::words(std::uint64_t address, std::uint64_t count) {
  std::vector<std::uint64_t> result(count);
  if (!target_.read(address, {reinterpret_cast<char*>(result.data()), count * 8})) result.clear();
  return result;
}

std::vector<std::uint64_t> QualifiedNames::tuple_items(std::uint64_t tuple) {
  constexpr std::uint64_t kMostItems = 64;
  if (tuple == 0 || objects_.type_name(tuple) != "tuple") return {};
  return words(tuple + kTupleItems, std::min(objects_.word(tuple + kFirstField), kMostItems));
}

// The keys of a dictionary are five words, a hash table of indices, then a hash, key and value for each
// entry.
void QualifiedNames::queue_values(std::uint64_t dictionary) {
  if (queue_.size() >= kMostObjectsSearched || objects_.type_name(dictionary) != "dict") return;
  const std::uint64_t keys = objects_.word(dictionary + kDictionaryKeys);
  const std::vector<std::uint64_t> header = words(keys, 5);
  if (header.empty()) return;
  const std::uint64_t slots = header[1], index_bytes = slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4;
  const std::vector<std::uint64_t> entries =
      words(keys + 40 + slots * index_bytes, 3 * std::min(header[4], kMostObjectsSearched));
  for (std::size_t value = 2; value < entries.size(); value += 3) queue_.push_back(entries[value]);
}

}  // namespace flamewright::cpython
