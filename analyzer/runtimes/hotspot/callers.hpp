#pragma once

#include "analyzer/resolve/runtime/language_runtime.hpp"
#include "analyzer/runtimes/hotspot/jvm.hpp"
#include "analyzer/runtimes/hotspot/look_ahead.hpp"

namespace flamewright::hotspot {

// Finds the caller of one frame in the code cache. Where the frame's shape is not certain, a caller counts
// only if its instruction pointer is a place that code can return to.
class CallerSearch {
 public:
  using Caller = std::optional<Registers>;

  CallerSearch(Jvm& jvm, const WalkPosition& position, Blob& blob)
      : jvm_(jvm), position_(position), blob_(blob), start_(position.registers, position.memory) {}

  // Of a compiled method at a call, where its frame is whole.
  Caller of_whole_frame() { return in_code_cache(by_frame_size(start_)); }
  // Of an nmethod anywhere else.
  Caller of_nmethod();
  // Of code that has not moved the stack pointer.
  Caller of_frameless() { return checked(by_return(start_)); }
  Caller of_stub();
  Caller by_frame_pointer() { return by_frame_pointer(start_); }
  // `sender_sp` is the caller's stack pointer from before the interpreter made room for locals.
  Caller of_interpreted(ThreadState::Word sender_sp);
  // Of the interpreter or an adapter, while there is no frame. Instructions are followed to `end` at most.
  Caller of_transition(std::uint64_t end = 0);

  // An address that the stack copy lacked.
  std::optional<std::uint64_t> missed() const { return missed_; }
  // After of_nmethod(): the return instruction that it came to, if any.
  std::optional<std::uint64_t> return_reached() const { return return_reached_; }

 private:
  ThreadState::Word read(const ThreadState& state, ThreadState::Word base, std::uint64_t offset);
  Caller by_return(const ThreadState& state);
  Caller by_saved_pair(const ThreadState& state, ThreadState::Word address);
  Caller by_frame_size(const ThreadState& state);
  Caller by_frame_pointer(const ThreadState& state);
  Caller at_end_of_stub(const Lookahead& ahead);
  Caller in_code_cache(const Caller& caller) const;
  Caller checked(const Caller& caller);
  bool has_called_blob(const Caller& caller);

  Jvm& jvm_;
  const WalkPosition& position_;
  Blob& blob_;
  ThreadState start_;
  std::optional<std::uint64_t> missed_, return_reached_;
};

}  // namespace flamewright::hotspot
