#pragma once

#include "analyzer/resolve/runtime/language_runtime.hpp"
#include "analyzer/runtimes/hotspot/jvm.hpp"

namespace flamewright::hotspot {

struct JavaFrame {
  std::optional<CodeAddress> name;   // empty when it could not be read
  bool only_passes_control = false;  // to or from Java code, so it is folded away
  std::optional<Registers> caller;
  std::optional<std::uint64_t> missed;  // as in RuntimeStep
  std::string_view caveat;
  bool is_explained = false;  // the caveat says why there is no name
};

// Names the frame at `position`, which is in the code cache, and finds its caller.
JavaFrame step_out(Jvm& jvm, const WalkPosition& position);

// Names a frame of which only the instruction pointer is known.
JavaFrame frame_by_address(Jvm& jvm, std::uint64_t pc, bool is_return_address, std::int64_t now);

}  // namespace flamewright::hotspot
