#pragma once

#include "analyzer/runtimes/v8/builtins.hpp"
#include "analyzer/runtimes/v8/frame_names.hpp"
#include "analyzer/runtimes/v8/sampled_frames.hpp"

namespace flamewright::v8 {

// Puts the JavaScript frames into one unwound stack.
//
// V8's code is unwound by frame pointers. Code that has no frame, as in a prologue, an epilogue or a bytecode
// handler, then seems to have its caller's. The function in that frame shows this, and the caller is put
// back.
class ScriptStack {
 public:
  ScriptStack(const SampleEvent& sample, UserStack& stack, Builtins& builtins, CodeSpace& space,
              FrameNames& names)
      : time_(sample.time),
        sampled_(sample),
        stack_(stack),
        builtins_(builtins),
        space_(space),
        names_(names) {}

  // Returns whether there were any.
  bool add_scripts();

 private:
  void add_generated(std::size_t index);
  void add_native(std::size_t index);
  void add_owner(const v8_frame& frame, std::size_t index);
  bool add_compiled_caller(const v8_frame& frame, std::size_t index);
  void add_builtin_caller(std::size_t index);
  void add_script(std::size_t index, CodeAddress code);

  const v8_frame* function_of(const CompiledCode& code) const;

  std::int64_t time_;
  SampledFrames sampled_;
  UserStack& stack_;
  Builtins& builtins_;
  CodeSpace& space_;
  FrameNames& names_;
  std::vector<UserFrame> unwound_;
  bool has_scripts_ = false;
};

}  // namespace flamewright::v8
