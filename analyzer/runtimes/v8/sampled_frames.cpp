#include "analyzer/runtimes/v8/sampled_frames.hpp"

#include "analyzer/runtimes/walkers.h"

namespace flamewright::v8 {
namespace {

constexpr std::uint64_t kLinkBytes = 16;        // a saved frame pointer and a return address
constexpr std::uint64_t kLeastFrameBytes = 24;  // the context, the function and the count of arguments
constexpr std::size_t kMostPushedWords = 24;

}  // namespace

bool SampledFrames::are_in(const SampleEvent& sample) {
  return sample.runtime_walker == FW_V8_WALKER && sample.runtime_data.size() >= sizeof(v8_stack_top) &&
         sample.registers.has(Register::sp);
}

SampledFrames::SampledFrames(const SampleEvent& sample) : sample_(sample), memory_(sample) {
  std::memcpy(&top_, sample.runtime_data.data(), sizeof top_);
  const auto rest = sample.runtime_data.subspan(sizeof top_);
  frames_.resize(rest.size() / sizeof(v8_frame));
  if (!frames_.empty()) std::memcpy(frames_.data(), rest.data(), frames_.size() * sizeof(v8_frame));
  std::ranges::stable_sort(frames_, {}, &v8_frame::above_sp);
}

// The kernel follows the same chain as the walker. The unwinder takes to it where the stack's copy ends.
std::size_t SampledFrames::depth_in_chain(std::span<const UserFrame> frames, std::size_t index) const {
  std::size_t unwound = index, depth = 0;
  while (unwound > 0 && frames[unwound].sp == 0) --unwound;
  std::optional link = sample_.registers[kFramePointer];
  for (; link && *link < frames[unwound].sp && depth < V8_OFF_CHAIN; ++depth) link = memory_.word_at(*link);
  return link ? depth + index - unwound : std::size_t{V8_OFF_CHAIN};
}

const v8_frame* SampledFrames::under(std::span<const UserFrame> frames, std::size_t index) const {
  if (frames.back().sp == 0 && (index + 1 == frames.size() || frames[index + 1].sp == 0)) {
    const std::size_t depth = depth_in_chain(frames, index);
    const auto found =
        std::ranges::find_if(frames_, [&](const v8_frame& frame) { return frame.depth == depth; });
    return depth < V8_OFF_CHAIN && found != frames_.end() ? &*found : nullptr;
  }
  if (index + 1 == frames.size() || frames[index + 1].sp < frames[index].sp + kLeastFrameBytes + kLinkBytes)
    return nullptr;
  const std::uint64_t above_sp = frames[index + 1].sp - kLinkBytes - sample_.registers[Register::sp];
  const auto found = std::ranges::lower_bound(
      frames_, above_sp, {}, [](const v8_frame& frame) -> std::uint64_t { return frame.above_sp; });
  return found != frames_.end() && found->above_sp == above_sp && found->depth != V8_NO_FRAME ? &*found
                                                                                              : nullptr;
}

bool SampledFrames::may_lack(std::span<const UserFrame> frames, std::size_t index) const {
  if (index == 0 || frames.front().sp == 0) return false;
  if (index + 1 == frames.size() || frames[index + 1].sp == 0 || frames_.empty()) return true;
  return frames[index].sp - sample_.registers[Register::sp] > frames_.back().above_sp;
}

std::vector<std::uint64_t> SampledFrames::return_addresses(std::span<const UserFrame> frames,
                                                           std::size_t index) const {
  std::vector<std::uint64_t> words;
  if (frames[index].sp != 0 && index + 1 < frames.size()) {
    // At least one word of the caller's frame lies under its frame pointer.
    for (std::uint64_t at = frames[index].sp;
         words.size() < kMostPushedWords && at + 8 + kLinkBytes < frames[index + 1].sp; at += 8)
      words.push_back(memory_.word_at(at).value_or(0));
  } else if (index == 0) {
    const std::uint64_t frame_words =
        (sample_.registers[kFramePointer] - sample_.registers[Register::sp]) / 8;
    for (std::size_t word = 0; word < V8_TOP_WORDS && word + 1 < frame_words; ++word)
      words.push_back(top_.words[word]);
  }
  if (index != 0 || words.empty()) return words;
  // Code that adds or drops arguments pops the return address meanwhile.
  for (const Register name : {Register::r10, Register::cx, Register::r8, Register::r9, Register::bx,
                              Register::r11, Register::r12, Register::r15}) {
    if (sample_.registers.has(name)) words.push_back(sample_.registers[name]);
  }
  return words;
}

}  // namespace flamewright::v8
