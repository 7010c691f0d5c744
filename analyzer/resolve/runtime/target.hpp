#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace flamewright {

struct AddressSpan {
  std::uint64_t start = 0;
  std::uint64_t size = 0;

  bool holds(std::uint64_t address) const { return address - start < size; }
  bool operator==(const AddressSpan&) const = default;
};

struct TargetSymbol {
  std::string name;  // mangled
  AddressSpan span;
};

enum class SymbolScope : std::uint8_t { exported, all };
enum class ReadFailure : std::uint8_t { none, unmapped, refused, process_gone };

// A running process, and the binary that holds its language runtime. Addresses are the process's.
// A LanguageRuntime learns nothing in any other way, so that tests can replay what it has read.
// The process runs on meanwhile, and may be hostile: check every value that comes from it.
class Target {
 public:
  // Longer reads fail.
  static constexpr std::size_t kLongestRead = 4 << 20;

  virtual ~Target() = default;

  virtual std::string binary_path() = 0;
  // From the binary's first segment to the end of its last.
  virtual AddressSpan binary_span() = 0;
  // Those that the binary defines. Each call reads a whole table.
  virtual std::vector<TargetSymbol> symbols(std::string_view prefix, SymbolScope scope) = 0;
  // The function that holds `address`, by the binary's unwind tables. Empty when there is none.
  virtual AddressSpan function_at(std::uint64_t address) = 0;
  // From the binary's file, which takes no rights over the process. Cut at the end of the segment.
  virtual std::string read_file(std::uint64_t address, std::size_t size) = 0;

  // The time of a read made now, on the clock of samples. A replay has none.
  virtual std::int64_t read_time() const { return 0; }

  // Fills all of `into` from the process's memory, or fails.
  bool read(std::uint64_t address, std::span<char> into) {
    last_failure_ = into.size() > kLongestRead ? ReadFailure::unmapped : read_memory(address, into);
    return last_failure_ == ReadFailure::none;
  }
  ReadFailure last_failure() const { return last_failure_; }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  std::optional<Value> value(std::uint64_t address) {
    Value result{};
    return read(address, {reinterpret_cast<char*>(&result), sizeof result}) ? std::optional(result)
                                                                            : std::nullopt;
  }
  std::optional<std::string> bytes(std::uint64_t address, std::size_t size);
  // Empty unless it ends within `most` bytes.
  std::optional<std::string> c_string(std::uint64_t address, std::size_t most);
  std::optional<AddressSpan> exported(std::string_view name);

 protected:
  virtual ReadFailure read_memory(std::uint64_t address, std::span<char> into) = 0;

 private:
  ReadFailure last_failure_ = ReadFailure::none;
};

// For a note on frames that are missing because of `failure`: the cause and the way out, in whole sentences.
std::string_view explain(ReadFailure failure);

}  // namespace flamewright
