#include "analyzer/runtimes/v8/builtin_copies.hpp"

#include <algorithm>

#include "analyzer/runtimes/v8/heap.hpp"

namespace flamewright::v8 {
namespace {

constexpr std::uint64_t kCopiedPage = 4096;  // both the builtins and a copy start at a page
constexpr std::size_t kComparedBytes = 64;
constexpr std::uint64_t kLargestCopy = 4 << 20;
constexpr std::uint64_t kLargestSearch = 128 << 20;
constexpr std::size_t kMostCopies = 1024;
constexpr std::uint64_t kWaitNanosPerByte = 32;  // that was searched

}  // namespace

std::uint64_t BuiltinCopies::original(std::int32_t thread, std::uint64_t address) const {
  const auto copy = copies_.find(thread);
  return copy != copies_.end() && copy->second.span.holds(address) ? address - copy->second.distance
                                                                   : address;
}

void BuiltinCopies::learn(std::int32_t thread, std::int64_t time, std::uint64_t address,
                          AddressSpan originals) {
  if (nanos_between(failed_at_, time) < wait_ || original(thread, address) != address) return;
  const std::uint64_t page = address - address % kCopiedPage;
  const auto found = find_original(page, originals);
  if (!found) {
    failed_at_ = time;
    wait_ = std::min(originals.size, kLargestSearch) * kWaitNanosPerByte;
    return;
  }
  Copy copy{{page, kCopiedPage}, page - *found};
  AddressSpan& span = copy.span;
  for (; span.size < kLargestCopy && is_copied(span.start - kCopiedPage, copy.distance);
       span.size += kCopiedPage)
    span.start -= kCopiedPage;
  while (span.size < kLargestCopy && is_copied(span.start + span.size, copy.distance))
    span.size += kCopiedPage;
  if (copies_.size() == kMostCopies) copies_.clear();
  copies_[thread] = copy;
}

std::optional<std::uint64_t> BuiltinCopies::find_original(std::uint64_t page, AddressSpan originals) {
  const auto copied = target_.bytes(page, kCopiedPage);
  if (!copied) return std::nullopt;
  for (std::uint64_t offset = 0; offset < std::min(originals.size, kLargestSearch); offset += kCopiedPage) {
    const std::uint64_t original = originals.start - originals.start % kCopiedPage + offset;
    if (target_.read_file(original, kComparedBytes) == std::string_view(*copied).substr(0, kComparedBytes) &&
        target_.read_file(original, kCopiedPage) == *copied)
      return original;
  }
  return std::nullopt;
}

bool BuiltinCopies::is_copied(std::uint64_t page, std::uint64_t distance) {
  return target_.bytes(page, kComparedBytes) == target_.read_file(page - distance, kComparedBytes);
}

}  // namespace flamewright::v8
