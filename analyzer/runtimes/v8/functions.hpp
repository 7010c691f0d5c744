#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/runtimes/v8/heap.hpp"

namespace flamewright::v8 {

struct Script {
  std::string file;
  std::int32_t lines_before = 0;
  std::vector<std::int32_t> line_starts;  // in UTF-16 units; empty when the source could not be read
};

// A thread, and an identity less its address, which changes when the collector moves the function. Each
// worker thread numbers its own scripts.
using FunctionKey = std::tuple<std::int32_t, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>;

struct Function {
  FunctionKey key;
  std::string name;
  std::shared_ptr<const Script> script;
  std::int32_t start = 0;  // this and the next are characters of the script
  std::int32_t end = 0;

  bool holds(std::int32_t character) const { return character >= start && character <= end; }
  // Without a line if the character is not in the function.
  SourceFrame frame_at(std::int32_t character) const;
};

// Reads and remembers the names and places of JavaScript functions. Null stands for one that can't be read.
class Functions {
 public:
  explicit Functions(Heap& heap) : heap_(heap) {}

  void start_sample(std::int32_t thread) { thread_ = thread; }
  FunctionKey key_of(const v8_identity& identity) const {
    return {thread_, identity.script_id, identity.literal_id, identity.name_check, identity.file_check};
  }

  // The one that the walker saw, and never another that has its address now.
  std::shared_ptr<const Function> sampled(const v8_identity& identity);
  // The one whose SharedFunctionInfo is at this address now.
  std::shared_ptr<const Function> at(std::uint64_t shared);
  // Its bytecode or baseline code. Empty when the function is no longer where it was last seen.
  std::optional<std::uint64_t> code_of(const Function& function);

  std::size_t bytes_held() const { return bytes_held_; }
  void clear();

 private:
  struct Found {
    v8_identity identity{};
    v8_function_parts parts{};
  };

  struct Known {
    std::shared_ptr<const Function> function;
    std::uint64_t shared;  // where it was last seen
  };

  FunctionKey script_key(const v8_identity& identity) const {
    return {thread_, identity.script_id, 0, 0, identity.file_check};
  }
  std::shared_ptr<const Function> recall(const v8_identity& identity);
  std::optional<Found> identify(std::uint64_t shared);
  std::shared_ptr<const Function> read(const Found& found);
  std::shared_ptr<const Script> read_script(const Found& found);

  Heap& heap_;
  std::int32_t thread_ = 0;
  absl::flat_hash_map<FunctionKey, Known> functions_;
  absl::flat_hash_map<FunctionKey, std::shared_ptr<const Script>> scripts_;
  std::size_t bytes_held_ = 0;
};

}  // namespace flamewright::v8
