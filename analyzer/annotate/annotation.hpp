#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/annotate/disassembler.hpp"
#include "analyzer/query/source.hpp"

// A function's machine code, with the cost and the source line of each instruction.
namespace flamewright {

struct SourcePosition {
  std::string function;
  std::string file;
  std::uint32_t line = 0;  // 0 when unknown

  bool operator==(const SourcePosition&) const = default;
};

struct AnnotatedInstruction {
  std::uint64_t address = 0;  // the binary's own, as objdump shows it
  std::string text;
  std::optional<std::uint64_t> jump_target;
  // The total adds what the instruction called, and the kernel's work for it.
  Cost cost;
  // Of all the instructions of its line in the annotated function. Recursion makes it less than their sum.
  std::int64_t line_total = 0;
  // In the annotated function, then in each callee that is inlined there. Never empty.
  std::vector<SourcePosition> positions;
};

struct Annotation {
  std::string binary;                              // the file that was read
  std::vector<AnnotatedInstruction> instructions;  // by address. An inlined function's have gaps
  std::vector<std::string> caveats;                // sentences
};

struct AnnotateOptions {
  std::vector<std::string> symbol_paths;  // binaries, debug files, or directories of them
  Syntax syntax = Syntax::att;
};

inline constexpr std::string_view kSkidCaveat =
    "A sample can land just after the costly instruction, so look at the one before it too.";

// Whether it is a script's function or JIT code that has lines. Its instructions went with its process.
bool has_only_source(FunctionId function, const Profile& profile, const FunctionTable& functions);

// The profile must have been read with its addresses. Throws Error, without a place, when it has none for the
// function or when the binary that ran can't be found.
Annotation annotate(FunctionId function, const WeightedStacks& stacks, const FunctionTable& functions,
                    const AnnotateOptions& options);

}  // namespace flamewright
