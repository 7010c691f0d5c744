#include "analyzer/runtimes/hotspot/code_cache.hpp"

#include "analyzer/runtimes/hotspot/fields.hpp"

namespace flamewright::hotspot {

bool CodeCache::read_heaps() {
  constexpr std::uint32_t kMostHeaps = 8;
  constexpr std::uint64_t kLargestHeap = std::uint64_t{2} << 30;
  const auto word = [&](std::uint64_t address) { return target_.value<std::uint64_t>(address).value_or(0); };
  heaps_.clear();
  const std::uint64_t array = word(layout_.variable.heaps);
  if (array == 0) return false;
  const std::uint32_t count = target_.value<std::uint32_t>(array + layout_.array.length).value_or(0);
  for (std::uint64_t index = 0; index < std::min(count, kMostHeaps); ++index) {
    const std::uint64_t at = word(word(array + layout_.array.data) + 8 * index);
    const std::uint64_t low = word(at + layout_.heap.low);
    const Heap heap{{low, word(at + layout_.heap.high) - low},
                    word(at + layout_.heap.segment_map),
                    target_.value<std::uint32_t>(at + layout_.heap.segment_shift).value_or(0)};
    if (low == 0 || low + heap.span.size <= low || heap.span.size > kLargestHeap || heap.segment_shift < 4 ||
        heap.segment_shift > 16) {
      return false;
    }
    heaps_.push_back(heap);
  }
  return !heaps_.empty();
}

const CodeCache::Heap* CodeCache::heap_of(std::uint64_t address) const {
  const auto found = std::ranges::find_if(heaps_, [&](const Heap& heap) { return heap.span.holds(address); });
  return found == heaps_.end() ? nullptr : &*found;
}

// The segment map has a byte for each segment: 0 for the first of a block, else how far to go back.
std::optional<std::uint64_t> CodeCache::block_of(std::uint64_t address) {
  constexpr std::uint8_t kUnused = 0xff;
  constexpr std::uint64_t kWindow = 1024;
  constexpr int kMostWindows = 64;
  const Heap* heap = heap_of(address);
  if (heap == nullptr) return std::nullopt;
  std::uint64_t segment = (address - heap->span.start) >> heap->segment_shift;
  for (int window = 0; window < kMostWindows; ++window) {
    const std::uint64_t first = segment - std::min(segment, kWindow);
    const auto map = target_.bytes(heap->segment_map + first, segment - first + 1);
    if (!map) break;
    while (segment >= first) {
      const auto back = field<std::uint8_t>(*map, segment - first);
      if (back == 0) return heap->span.start + (segment << heap->segment_shift);
      if (back == kUnused || back > segment) return std::nullopt;
      segment -= back;
    }
  }
  return std::nullopt;
}

CodeCache::Entries::iterator CodeCache::first_ending_after(std::uint64_t address) {
  const auto next = entries_.upper_bound(address);
  return next != entries_.begin() && std::prev(next)->second.blob->block.holds(address) ? std::prev(next) : next;
}

CodeCache::Entries::iterator CodeCache::forget(Entries::iterator entry, std::int64_t now) {
  constexpr std::size_t kMostFreed = 1024;
  std::erase_if(freed_, [&](const Freed& freed) { return !may_precede_change(now, freed.noticed); });
  if (freed_.size() == kMostFreed) freed_ = {{{0, UINT64_MAX}, now}};
  if (entry->second.freshness.was_in_use(now)) freed_.push_back({entry->second.blob->block, now});
  return entries_.erase(entry);
}

std::shared_ptr<Blob> CodeCache::find(std::uint64_t address, std::int64_t now) {
  const auto if_code = [&](const Entry& entry) { return entry.blob->code.holds(address) ? entry.blob : nullptr; };
  if (const auto known = first_ending_after(address); known != entries_.end() && known->first <= address) {
    Entry& entry = known->second;
    if (!entry.freshness.needs_check(now)) return if_code(entry);
    if (entry.blob->is_unchanged(target_, layout_)) {
      entry.freshness = {now};
      return if_code(entry);
    }
    if (target_.last_failure() == ReadFailure::process_gone)
      return entry.freshness.outlasts_process(now) ? if_code(entry) : nullptr;
    forget(known, now);
  }
  const auto block = block_of(address);
  auto blob = block ? Blob::read(target_, layout_, *block) : std::nullopt;
  if (!blob || !blob->block.holds(address)) return nullptr;
  for (auto old = first_ending_after(*block); old != entries_.end() && old->first < *block + blob->block.size;)
    old = forget(old, now);
  return if_code(entries_[*block] = {std::make_shared<Blob>(std::move(*blob)), {now}});
}

bool CodeCache::is_in_doubt(std::uint64_t address, std::int64_t now) const {
  return std::ranges::any_of(freed_, [&](const Freed& freed) {
    return freed.span.holds(address) && may_precede_change(now, freed.noticed);
  });
}

std::size_t CodeCache::bytes_held() const {
  std::size_t bytes = 0;
  for (const auto& [start, entry] : entries_) bytes += entry.blob->bytes_held();
  return bytes;
}

}  // namespace flamewright::hotspot
