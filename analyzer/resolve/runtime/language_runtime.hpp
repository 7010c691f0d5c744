#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "analyzer/resolve/runtime/target.hpp"
#include "analyzer/resolve/unwind/stack_memory.hpp"
#include "analyzer/resolve/unwind/user_stack.hpp"

namespace flamewright {

// The frame that the unwinder has reached.
struct WalkPosition {
  const SampleEvent& sample;
  const StackMemory& memory;
  const Registers& registers;
  bool is_return_address = false;  // else the thread was interrupted at the instruction pointer
  bool in_file = false;            // whether that is in a binary, and not in anonymous memory
};

// What a runtime makes of a frame of its own.
struct RuntimeStep {
  CodeAddress code;  // without a source, it is symbolized as any other frame
  bool in_interpreter = false;
  std::optional<Registers> caller;      // empty ends the walk
  std::optional<std::uint64_t> missed;  // then, the address that the stack copy lacked, if that is why
  bool was_planted = false;             // the return address is that of the code's start, and follows no call
};

// What the sampler is to read of a process at each sample. The result is SampleEvent::runtime_data.
struct SamplerSettings {
  std::uint32_t walker = 0;  // one of the BPF program's; 0 for none
  std::string bytes;         // as that walker takes them
};

// An interpreter or virtual machine in one process. It is used by one thread.
class LanguageRuntime {
 public:
  virtual ~LanguageRuntime() = default;

  virtual SamplerSettings sampler_settings() const { return {}; }

  // Called for each frame, innermost first, before it is added to `stack`. Empty leaves the frame to the
  // unwind tables. Not called for frames that come from a chain of frame pointers.
  virtual std::optional<RuntimeStep> step(const WalkPosition& /*position*/, UserStack& /*stack*/) {
    return std::nullopt;
  }
  // Called after the walk, to add, rename or mark frames.
  virtual void finish(const SampleEvent& /*sample*/, UserStack& /*stack*/) {}

  // Roughly. One that has grown large is replaced by a new one between two profiles.
  virtual std::size_t bytes_held() const = 0;
};

// A row of the table of runtimes.
struct RuntimeKind {
  std::string_view name;
  std::string_view symbol;  // which the binary that holds the runtime exports, and no other
  // Called as soon as that binary is mapped, which may be before the runtime has started. Never gives null:
  // an unsupported version has its frames marked, with a caveat.
  std::function<std::unique_ptr<LanguageRuntime>(std::unique_ptr<Target>)> attach;
};

}  // namespace flamewright
