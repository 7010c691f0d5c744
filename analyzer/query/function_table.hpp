#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/profile.hpp"

namespace flamewright {

// Ids rise with the names, in byte order.
enum class FunctionId : std::uint32_t {};

// Which frames count as the same thing.
enum class Grouping : std::uint8_t {
  function,              // by name, whether inlined, compiled just in time or neither; kernel code apart
  function_and_kind,     // by name and exact kind, as folded stacks tell them apart
  function_and_library,  // as `function`, but those of each shared library or script apart
  module,                // named by the module's file
  line,                  // by function, shared library, file and line
};

// The functions of one module that have no symbol.
enum class Unsymbolized : std::uint8_t {
  merged,  // as "[module]", which is the same in every build
  apart,   // each under its name_by_start()
};

struct Function {
  std::string_view name;
  FrameKind kind = FrameKind::user;
  ModuleId module = ModuleId::none;  // none when its frames disagree
  StringId file = StringId::empty;
  std::uint32_t line = 0;  // only in Grouping::line
  bool inlined = false;    // wherever it was sampled
};

// The name of a frame's module as tables show it: its file's, or else "[kernel]" or "[unknown]".
std::string_view module_label(const Profile& profile, const Frame& frame);

// The file name of the program or library that holds a frame's code, or the source file of a script or of
// JIT code. Empty when that is not known, and for kernel code, whose modules go by several names.
std::string_view binary_of(const Profile& profile, const Frame& frame);

// "[postgres+0x4a3f20]" for a function that has no symbol but a known start. Empty for any other frame.
std::string name_by_start(const Profile& profile, const Frame& frame);

// A profile's frames, grouped. Its names are views into the profile or into the table.
class FunctionTable {
 public:
  explicit FunctionTable(const Profile& profile, Grouping grouping = Grouping::function,
                         Unsymbolized unsymbolized = Unsymbolized::merged);

  FunctionId of(FrameId frame) const { return by_frame_[index_of(frame)]; }
  const Function& operator[](FunctionId id) const { return functions_[index_of(id)]; }
  std::span<const Function> all() const { return functions_; }
  std::size_t size() const { return functions_.size(); }

  std::optional<FunctionId> find(std::string_view name, FrameKind kind) const;

 private:
  Grouping grouping_;
  StringTable own_names_;
  std::vector<Function> functions_;
  std::vector<FunctionId> by_frame_;
};

}  // namespace flamewright
