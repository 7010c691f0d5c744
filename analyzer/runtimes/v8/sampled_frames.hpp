#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analyzer/resolve/unwind/stack_memory.hpp"
#include "analyzer/resolve/unwind/user_stack.hpp"
#include "analyzer/runtimes/v8/sampled.h"

namespace flamewright::v8 {

// What the walker read at one sample.
class SampledFrames {
 public:
  // Whether the walker ran at all.
  static bool are_in(const SampleEvent& sample);

  // The sample must have them.
  explicit SampledFrames(const SampleEvent& sample);

  std::span<const v8_frame> all() const { return frames_; }
  // The JavaScript frame that the unwinder left by its frame pointer to get from `index` to the next, or
  // null.
  const v8_frame* under(std::span<const UserFrame> frames, std::size_t index) const;
  // Whether the walker may have stopped before it got there.
  bool may_lack(std::span<const UserFrame> frames, std::size_t index) const;

  // Where code without a frame may have its return address, likeliest first.
  std::vector<std::uint64_t> return_addresses(std::span<const UserFrame> frames, std::size_t index) const;

 private:
  std::size_t depth_in_chain(std::span<const UserFrame> frames, std::size_t index) const;

  const SampleEvent& sample_;
  StackMemory memory_;
  v8_stack_top top_{};
  std::vector<v8_frame> frames_;  // by address
};

}  // namespace flamewright::v8
