#pragma once

#include <absl/container/flat_hash_map.h>

#include "analyzer/resolve/runtime/language_runtime.hpp"

namespace flamewright::cpython {

// Calls of it run Python frames.
inline constexpr std::string_view kEvaluationLoop = "_PyEval_EvalFrameDefault";

// What is known of the interpreter's machine code.
class NativeCode {
 public:
  // `target` must outlive it.
  explicit NativeCode(Target& target);

  bool is_evaluation_loop(std::uint64_t pc);
  // Of a program that embeds Python statically, only the loop is known to be.
  bool is_interpreter(std::uint64_t pc) { return own_binary_.holds(pc) || is_evaluation_loop(pc); }
  // For the stubs that PYTHONPERFSUPPORT puts between a call and the loop, which have no unwind tables.
  std::optional<RuntimeStep> step_out_of_trampoline(const WalkPosition& position);

 private:
  enum class Pushed : std::uint8_t { unknown, nothing, padding, frame_pointer };

  AddressSpan find_cold_part() const;
  Pushed pushed_at(std::uint64_t pc) const;

  Target& target_;
  AddressSpan own_binary_;
  AddressSpan loop_;
  std::optional<AddressSpan> cold_part_;
  absl::flat_hash_map<std::uint64_t, Pushed> trampolines_;  // by instruction
};

}  // namespace flamewright::cpython
