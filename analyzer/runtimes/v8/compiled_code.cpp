#include "analyzer/runtimes/v8/compiled_code.hpp"

#include "analyzer/base/time.hpp"

namespace flamewright::v8 {
namespace {

constexpr std::uint64_t kCodePage = 4096;
constexpr std::uint64_t kCodeAlignment = 32;
constexpr std::uint64_t kLargestCode = std::uint64_t{1} << 20;
constexpr std::uint64_t kMissedBlock = 256;
constexpr std::uint64_t kFirstWait = kNanosPerSecond / 1000;
constexpr std::uint64_t kLongestWait = 4 * kNanosPerSecond;
constexpr std::size_t kMostMapsTried = 32;
constexpr std::size_t kCodeFields = 64;
constexpr std::size_t kStreamCode = 8;   // in an InstructionStream
constexpr std::size_t kCodeStream = 32;  // and the way back
constexpr std::uint32_t kCodeKindBits = 0xf;

}  // namespace

std::shared_ptr<CompiledCode> CodeSpace::at(std::uint64_t address, std::int64_t time,
                                            std::uint64_t most_age) {
  if (const auto after = codes_.upper_bound(address);
      after != codes_.begin() && std::prev(after)->second->head.instructions.holds(address)) {
    const auto known = std::prev(after);
    CompiledCode& code = *known->second;
    if (nanos_between(code.checked_at, time) <= most_age) return known->second;
    if (is_unchanged(code.head) || heap_.is_closed()) {
      code.checked_at = time;
      return known->second;
    }
    codes_.erase(known);
  }
  const auto missed = misses_.find(address / kMissedBlock);
  if (missed != misses_.end() && nanos_between(missed->second.time, time) < missed->second.wait)
    return nullptr;
  const auto head = search_before(address);
  if (!head || !head->instructions.holds(address)) {
    if (heap_.is_closed()) return nullptr;
    Miss& miss = misses_[address / kMissedBlock];
    miss = {time, std::clamp(4 * miss.wait, kFirstWait, kLongestWait)};
    return nullptr;
  }
  const auto [start, size] = head->instructions;
  codes_.erase(codes_.lower_bound(start), codes_.upper_bound(std::max(start, start + size - 1)));
  regions_.insert(address >> kRegionBits);
  return codes_[start] = std::make_shared<CompiledCode>(CompiledCode{.head = *head, .checked_at = time});
}

bool CodeSpace::is_unchanged(const CodeHead& head) {
  return read_head(head.instructions.start - heap_.layout().stream_start + 1) == head;
}

void CodeSpace::clear() {
  codes_.clear();
  misses_.clear();
  regions_.clear();
  stream_maps_.clear();
}

std::optional<CodeHead> CodeSpace::read_head(std::uint64_t stream) {
  const Layout& layout = heap_.layout();
  CodeHead head{.object = stream};
  Fields code = heap_.fields(stream, kCodeFields);
  if (!heap_.is(code, layout.stream_type)) return std::nullopt;
  if (layout.stream_type != layout.code_type) {
    head.object = code.at(kStreamCode);
    code = heap_.fields(head.object, kCodeFields);
    if (!heap_.is(code, layout.code_type) || code.at(kCodeStream) != stream) return std::nullopt;
  }
  head.instructions = {stream - 1 + layout.stream_start, code.at<std::uint32_t>(layout.code_size)};
  head.data = code.at(layout.code_data);
  head.table = code.at(layout.code_data + 8);
  const std::uint32_t tier =
      (code.at<std::uint32_t>(layout.code_flags) & kCodeKindBits) - layout.baseline_kind;
  head.kind = static_cast<CodeKind>(std::min(tier, static_cast<std::uint32_t>(CodeKind::other)));
  if (head.kind == CodeKind::baseline || head.kind == CodeKind::other) return head;

  const auto slot = [](std::size_t index) { return Heap::kArrayStart + 8 * index; };
  const Fields data = heap_.fields(head.data, slot(std::size_t{layout.inlinings_index} + 1));
  head.literals = data.at(slot(layout.literals_index));
  head.inlinings = data.at(slot(layout.inlinings_index));
  head.shared = data.at(slot(layout.shared_index));
  if (layout.sampled.has_trusted_data != 0) head.shared = heap_.fields(head.shared, 16).at(8);  // a wrapper
  return head;
}

// Instructions follow the head of their object, which is known by its map.
std::optional<CodeHead> CodeSpace::search_before(std::uint64_t address) {
  const Layout& layout = heap_.layout();
  std::size_t maps_tried = 0;
  Fields page;
  std::uint64_t page_address = 1;
  for (std::uint64_t back = address % kCodeAlignment; back < kLargestCode; back += kCodeAlignment) {
    const std::uint64_t object = address - back - layout.stream_start;
    if (object - object % kCodePage != page_address) {
      page_address = object - object % kCodePage;
      page = heap_.memory(page_address, kCodePage);
      if (page.bytes.empty()) break;
    }
    const std::uint64_t map = page.at(object - page_address);
    if (v8_is_object(map) == 0) continue;
    // Instructions can look like an address too, and each look at a map is a system call.
    if (stream_maps_.contains(map)) return read_head(object + 1);
    if (map >> 32 == 0 || maps_tried == kMostMapsTried) continue;
    ++maps_tried;
    if (heap_.type_by_map(map) == layout.stream_type) {
      stream_maps_.insert(map);
      return read_head(object + 1);
    }
  }
  return std::nullopt;
}

}  // namespace flamewright::v8
