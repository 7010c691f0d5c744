#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "analyzer/resolve/events.hpp"

namespace flamewright {

// The parts of a thread's memory that came with a sample.
class StackMemory {
 public:
  explicit StackMemory(const SampleEvent& sample)
      : copies_{sample.stack, sample.interrupted_stack, sample.switched_stack} {}

  // Null when the word is in no copy.
  const std::byte* bytes_of_word(std::uint64_t address) const {
    for (const StackCopy& copy : copies_) {
      const std::uint64_t offset = address - copy.address;
      if (offset < copy.bytes.size() && copy.bytes.size() - offset >= sizeof address)
        return &copy.bytes[offset];
    }
    return nullptr;
  }

  static std::uint64_t word_in(const std::byte* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  std::optional<std::uint64_t> word_at(std::uint64_t address) const {
    const std::byte* bytes = bytes_of_word(address);
    return bytes == nullptr ? std::nullopt : std::optional(word_in(bytes));
  }

  // Whether a larger limit on the copies might have brought `address` in.
  bool was_cut_before(std::uint64_t address) const {
    constexpr std::uint64_t kLargestStack = std::uint64_t{64} << 20;
    const auto cut_before = [&](const StackCopy& copy) {
      return copy.cut && address - copy.address < kLargestStack;
    };
    return std::ranges::any_of(copies_, cut_before);
  }

 private:
  std::array<StackCopy, 3> copies_;
};

}  // namespace flamewright
