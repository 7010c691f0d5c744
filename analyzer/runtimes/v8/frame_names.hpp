#pragma once

#include "analyzer/resolve/unwind/user_stack.hpp"
#include "analyzer/runtimes/script_code.hpp"
#include "analyzer/runtimes/v8/places.hpp"

namespace flamewright::v8 {

inline constexpr std::string_view kModule = "[javascript]";

// Gives JavaScript frames their functions, files and lines. What it can't tell, it says in a caveat.
class FrameNames {
 public:
  FrameNames(Target& target, Heap& heap, CodeSpace& space)
      : heap_(heap), places_(target, heap, space, functions_) {}

  void start_sample(std::int32_t thread) { functions_.start_sample(thread); }

  CodeAddress interpreted(const v8_frame& frame, UserStack& stack);
  // With the functions that are inlined at `address`. The code must belong to the frame.
  CodeAddress compiled(const v8_frame& frame, CompiledCode& code, std::uint64_t address, UserStack& stack);
  // The same for code whose function the walker did not find, if an earlier sample has shown whose it is.
  std::optional<CodeAddress> compiled_as_before(CompiledCode& code, std::uint64_t address, UserStack& stack);
  // For a frame that is being made, whose code has not started yet.
  CodeAddress entered(const v8_frame& frame, UserStack& stack);
  // For a frame of compiled code whose address is not known.
  CodeAddress somewhere_in(const v8_frame& frame, UserStack& stack);
  CodeAddress unreadable(UserStack& stack);
  // For a frame that the walker did not read.
  CodeAddress unseen(UserStack& stack);
  // Leaves the caveat to the caller.
  CodeAddress marker(Runtime runtime) {
    return (runtime == Runtime::jit ? compiled_ : interpreted_)->unreadable();
  }

  std::size_t bytes_held() const {
    return cache_bytes() + interpreted_->bytes_held() + compiled_->bytes_held();
  }
  std::size_t cache_bytes() const;
  void clear_caches();

 private:
  CodeAddress name_in(CompiledCode& code, std::uint64_t address, UserStack& stack);

  Heap& heap_;
  Functions functions_{heap_};
  Places places_;
  std::shared_ptr<ScriptCode> interpreted_ =
      std::make_shared<ScriptCode>(std::string(kModule), Runtime::script);
  std::shared_ptr<ScriptCode> compiled_ = std::make_shared<ScriptCode>(std::string(kModule), Runtime::jit);
  absl::flat_hash_map<std::pair<FunctionKey, std::uint32_t>, CodeAddress> by_bytecode_offset_;
  std::size_t compiled_names_ = 0;
};

}  // namespace flamewright::v8
