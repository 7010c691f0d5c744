#pragma once

#include "analyzer/runtimes/v8/compiled_code.hpp"

namespace flamewright::v8 {

// Finds the places in the source that bytecode and machine code were made of.
class Places {
 public:
  Places(Target& target, Heap& heap, CodeSpace& space, Functions& functions)
      : target_(target), heap_(heap), space_(space), functions_(functions) {}

  // `offset` is negative at the function's entry. The line is 0 when it is not known.
  SourceFrame in_bytecode(const Function& function, std::int64_t offset);
  // The code's function, which must be set, then those inlined at `address`. Empty when they are not known.
  std::vector<SourceFrame> in_code(CompiledCode& code, std::uint64_t address);

  std::size_t bytes_held() const { return bytes_held_; }
  void clear();

 private:
  const PositionTable& positions_of(const Function& function);
  std::optional<CodeTables> read_tables(const CompiledCode& code);
  PositionTable baseline_positions(const CompiledCode& code);
  std::vector<Inlining> read_inlinings(const CodeHead& head);
  std::vector<CallSite> read_call_sites(const CodeHead& head);
  std::vector<SourceFrame> at_call(const CompiledCode& code, std::uint64_t return_offset);
  std::shared_ptr<const Function> literal_function(const CodeHead& head, std::int32_t literal);
  // The bytes of one of V8's constant arrays. Empty when the binary lacks the symbol.
  std::string_view constant(std::string_view symbol);

  Target& target_;
  Heap& heap_;
  CodeSpace& space_;
  Functions& functions_;
  absl::flat_hash_map<FunctionKey, PositionTable> bytecode_positions_;
  std::map<std::string_view, std::string> constants_;
  std::size_t bytes_held_ = 0;
};

}  // namespace flamewright::v8
