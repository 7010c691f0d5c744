#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "analyzer/resolve/events.hpp"
#include "analyzer/resolve/runtime/target.hpp"
#include "analyzer/resolve/unwind/user_stack.hpp"
#include "analyzer/runtimes/v8/builtin_copies.hpp"

namespace flamewright::v8 {

enum class BuiltinKind : std::uint8_t {
  none,
  interpreter,  // whose frame is that of an interpreted function
  plumbing,     // bytecode handlers, calls, inline caches, operators
  library,      // what a script calls by name, such as Array.prototype.sort
  unnamed,      // in a stripped binary
};

// Whether a frame's code is in no binary.
bool is_generated(const UserFrame& frame);

// The machine code that is built into V8's binary.
class Builtins {
 public:
  explicit Builtins(Target& target) : target_(target) {}

  bool holds(std::int32_t thread, std::uint64_t address);

  // Must be called with each stack, before those below. Frames in an anonymous copy become the binary's.
  void start_sample(const SampleEvent& sample, UserStack& stack);
  BuiltinKind kind_of(const CodeAddress& code);
  // For an address in the process.
  std::optional<CodeAddress> find(std::uint64_t address);
  // The same for one in anonymous memory that holds no code that V8 has compiled.
  std::optional<CodeAddress> find_in_new_copy(std::uint64_t address);

  std::size_t bytes_held() const { return ((named_ ? named_->size() : 0) + unnamed_.size()) * sizeof(Named); }

 private:
  struct Named {
    AddressSpan span;
    BuiltinKind kind;
  };

  std::vector<Named> read_symbols();
  BuiltinKind kind_at(std::uint64_t address);

  Target& target_;
  std::string path_ = target_.binary_path();
  AddressSpan binary_ = target_.binary_span();
  BuiltinCopies copies_{target_};
  std::optional<std::vector<Named>> named_;  // by address
  absl::flat_hash_map<std::uint64_t, bool> unnamed_;

  std::int32_t thread_ = 0;  // this and the rest are of the current stack
  std::int64_t time_ = 0;
  CodeSource* source_ = nullptr;
  std::uint64_t bias_ = 0;
};

}  // namespace flamewright::v8
