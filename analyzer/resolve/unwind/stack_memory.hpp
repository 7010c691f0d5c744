#pragma once

#include <array>
#include <cstring>
#include <optional>

#include "analyzer/resolve/events.hpp"

namespace flamewright {

// The parts of a thread's memory that came with a sample.
class StackMemory {
 public:
  explicit StackMemory(const SampleEvent& sample) : copies_{sample.stack, sample.interrupted_stack} {}

  std::optional<std::uint64_t> word_at(std::uint64_t address) const {
    for (const StackCopy& copy : copies_) {
      const std::uint64_t offset = address - copy.address;
      std::uint64_t word = 0;
      if (offset >= copy.bytes.size() || copy.bytes.size() - offset < sizeof word) continue;
      std::memcpy(&word, copy.bytes.data() + offset, sizeof word);
      return word;
    }
    return std::nullopt;
  }

  // Whether a larger limit on the copies might have brought `address` in.
  bool was_cut_before(std::uint64_t address) const {
    constexpr std::uint64_t kLargestStack = std::uint64_t{64} << 20;
    const auto cut_before = [&](const StackCopy& copy) {
      return copy.cut && address - copy.address < kLargestStack;
    };
    return cut_before(copies_[0]) || cut_before(copies_[1]);
  }

 private:
  std::array<StackCopy, 2> copies_;
};

}  // namespace flamewright
