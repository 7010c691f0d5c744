#pragma once

#include "analyzer/runtimes/hotspot/code_cache.hpp"
#include "analyzer/runtimes/hotspot/frame_names.hpp"
#include "analyzer/runtimes/hotspot/interpreter.hpp"

namespace flamewright::hotspot {

// What has been read of a JVM that has started. Its members refer to each other, so it can't be moved.
struct Jvm {
  Jvm(Target& process, const Layout& its_layout, const Counters& counters, const JavaCode& code)
      : target(process),
        layout(its_layout),
        code_cache(target, layout, counters),
        names(target, layout, counters, code) {}
  Jvm(const Jvm&) = delete;
  Jvm& operator=(const Jvm&) = delete;

  Target& target;
  const Layout layout;
  CodeCache code_cache;
  FrameNames names;
  AddressSpan library;
  std::uint64_t call_stub_return = 0;         // where Java code returns to when the JVM has called it
  std::optional<InterpreterMap> interpreter;  // read when it is first met, since it is complete by then
  std::optional<std::int64_t> interpreter_tried;
  bool describes_every_instruction = false;  // -XX:+DebugNonSafepoints
  bool keeps_frame_pointers = false;         // -XX:+PreserveFramePointer
};

}  // namespace flamewright::hotspot
