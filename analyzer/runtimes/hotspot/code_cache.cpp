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

CodeCache::Blobs::iterator CodeCache::first_ending_after(std::uint64_t address) {
  const auto next = blobs_.upper_bound(address);
  return next != blobs_.begin() && std::prev(next)->second->block.holds(address) ? std::prev(next) : next;
}

bool CodeCache::is_current(Blob& blob, std::int64_t now) {
  // Stubs are freed at any time, and not by a sweep.
  const bool needs_check = blob.is_nmethod() ? sweeps_.needs_check(blob.freshness, now)
                                             : nanos_between(now, blob.freshness.checked) > kBetweenChecks;
  if (blob.is_permanent() || !needs_check) return true;
  if (blob.is_unchanged(target_, layout_)) {
    blob.freshness.checked = now;
    return true;
  }
  return target_.last_failure() == ReadFailure::process_gone && sweeps_.outlasts_process(blob.freshness, now);
}

std::shared_ptr<Blob> CodeCache::read_blob(std::uint64_t address, std::int64_t now) {
  const auto block = block_of(address);
  auto blob = block ? Blob::read(target_, layout_, *block, bytes_taken_) : std::nullopt;
  if (!blob || !blob->block.holds(address)) return nullptr;
  // What it replaced may have come and gone unseen, unless it is older than code that has been seen to run.
  bool is_suspect = blob->is_nmethod() && sweeps_.may_have_freed_since(now) && blob->compile_id > newest_id_;
  for (auto old = first_ending_after(*block);
       old != blobs_.end() && old->first < *block + blob->block.size;) {
    is_suspect = is_suspect || old->second->freshness.was_in_use(now);
    old = blobs_.erase(old);
  }
  blob->freshness = {now, is_suspect ? std::optional(time_of_read(target_, now)) : std::nullopt};
  return blobs_[*block] = std::make_shared<Blob>(std::move(*blob));
}

std::shared_ptr<Blob> CodeCache::find(std::uint64_t address, std::int64_t now) {
  const auto known = first_ending_after(address);
  const bool is_known = known != blobs_.end() && known->first <= address && is_current(*known->second, now);
  auto blob = is_known ? known->second : read_blob(address, now);
  if (!blob || !blob->code.holds(address)) return nullptr;
  if (!blob->freshness.is_in_doubt(now)) newest_id_ = std::max(newest_id_, blob->compile_id);
  return blob;
}

}  // namespace flamewright::hotspot
