#include "collector/capture/heap/ledger.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace flamewright {
namespace {

constexpr std::int64_t kShortLifeNanos = 1'000'000;
const std::uint64_t kPageBytes = ::getpagesize();

std::uint64_t whole_pages(std::uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

}  // namespace

// As if each block were sampled independently. The library's windows only make it less.
double HeapLedger::Live::variance() const {
  return static_cast<double>(block.weight) *
         static_cast<double>(std::max<std::int64_t>(block.weight - block.bytes, 0));
}

HeapRow& HeapLedger::pending(Site& site) {
  if (site.pending == HeapRow{}) changed_.push_back(&site);
  return site.pending;
}

void HeapLedger::change_level(const Live& live, int sign) {
  Site& site = *live.site;
  if (std::exchange(site.peak_number, peak_number_) != peak_number_) site.at_peak = site.live_bytes;
  site.live_bytes += sign * live.block.weight;
  site.live_objects += sign * live.objects;
  level_ += sign * live.block.weight;
  variance_ = std::max(0.0, variance_ + sign * live.variance());
}

// The highest of many estimates is too high: a small block that lives for a moment can weigh a whole
// interval. So the peak is where a lower bound of the level is highest. It is never below the level at an
// end.
void HeapLedger::note_peak(bool at_end) {
  const double bound = static_cast<double>(level_) - 2 * std::sqrt(variance_);
  if (at_end ? level_ <= peak_level_ : bound <= peak_bound_) return;
  peak_level_ = level_;
  peak_bound_ = std::max(bound, peak_bound_);
  ++peak_number_;
}

HeapLedger::Live HeapLedger::add(const UnwoundSample& sample, const HeapBlock& block) {
  if (site_index_.empty()) {
    for (const auto& site : sites_) site_index_[{site->sample.stack, site->sample.thread}] = site.get();
  }
  Site*& site = site_index_[{sample.stack, sample.thread}];
  if (site == nullptr) site = sites_.emplace_back(std::make_unique<Site>(Site{sample})).get();
  Live live{site, block, 1};
  if (block.weight != block.bytes && block.bytes > 0) {
    // Carrying the fraction over keeps the total unbiased.
    object_remainder_ += static_cast<double>(block.weight) / static_cast<double>(block.bytes);
    live.objects = static_cast<std::int64_t>(object_remainder_);
    object_remainder_ -= static_cast<double>(live.objects);
  }
  HeapRow& row = pending(*site);
  ++row.samples;
  row.alloc_objects += live.objects;
  row.alloc_space += block.weight;
  change_level(live, 1);
  note_peak(false);
  return live;
}

void HeapLedger::release(const Live& live) {
  change_level(live, -1);
  pending(*live.site).freed_space += live.block.weight;
}

void HeapLedger::allocate(std::int32_t pid, const UnwoundSample& sample, const HeapBlock& block) {
  Live& place = heaps_[pid].blocks[block.address];
  if (place.site != nullptr) release(place);  // its free was not seen
  place = add(sample, block);
}

void HeapLedger::free(std::int32_t pid, std::uint64_t address, std::int64_t time) {
  const auto freed = heaps_[pid].blocks.extract(address);
  if (!freed) return;
  const Live& live = freed.mapped();
  release(live);
  if (time - live.block.time < kShortLifeNanos) pending(*live.site).short_lived_objects += live.objects;
}

void HeapLedger::start_resize(std::int32_t pid, std::int32_t tid, std::uint64_t address, std::int64_t time) {
  Heap& heap = heaps_[pid];
  const auto found = heap.blocks.find(address);
  heap.resizing[tid] = found != heap.blocks.end() ? found->second : Live{};
  free(pid, address, time);
}

// The free may be in a row already, so the block is counted as allocated again.
void HeapLedger::cancel_resize(std::int32_t pid, std::int32_t tid, std::uint64_t address) {
  const auto resized = heaps_[pid].resizing.extract(tid);
  if (resized && resized.mapped().site != nullptr && resized.mapped().block.address == address)
    allocate(pid, resized.mapped().site->sample, resized.mapped().block);
}

void HeapLedger::map(std::int32_t pid, const UnwoundSample& sample, const HeapBlock& block) {
  const auto bytes = static_cast<std::int64_t>(whole_pages(block.bytes));
  unmap(pid, block.address, bytes);
  heaps_[pid].mappings[block.address] = add(sample, {block.address, bytes, bytes, block.time});
}

bool HeapLedger::unmap(std::int32_t pid, std::uint64_t address, std::uint64_t bytes) {
  auto& mappings = heaps_[pid].mappings;
  const std::uint64_t end = address + whole_pages(bytes);
  if (address % kPageBytes != 0 || end <= address) return false;  // the kernel refuses it too
  // The part before `at` stays the one object.
  const auto split_at = [&](std::uint64_t at) {
    const auto after = mappings.lower_bound(at);
    if (after == mappings.begin()) return;
    Live& before = std::prev(after)->second;
    const auto rest = static_cast<std::int64_t>(before.block.address + before.block.bytes - at);
    if (rest <= 0) return;
    before.block.weight = before.block.bytes -= rest;
    mappings.emplace_hint(after, at, Live{before.site, {at, rest, rest, before.block.time}});
  };
  split_at(address);
  split_at(end);
  const auto first = mappings.lower_bound(address), last = mappings.lower_bound(end);
  const bool found = first != last;
  for (auto part = first; part != last; ++part) release(part->second);
  mappings.erase(first, last);
  return found;
}

void HeapLedger::end_program(std::int32_t pid, bool exec, const RowSink& sink) {
  const auto heap = heaps_.extract(pid);
  if (!heap) return;
  note_peak(true);
  absl::flat_hash_map<Site*, HeapRow> leaks;
  const auto end = [&](const Live& live) {
    if (exec) return release(live);
    change_level(live, -1);
    HeapRow& row = leaks[live.site];
    row.inuse_objects += live.objects;
    row.freed_space = row.inuse_space += live.block.weight;
    leaked_variance_ += live.variance();
  };
  for (const auto& [address, live] : heap.mapped().blocks) end(live);
  for (const auto& [address, live] : heap.mapped().mappings) end(live);
  for (const auto& [site, row] : leaks) sink(site->sample, row);
}

void HeapLedger::flush(const RowSink& sink) {
  for (Site* site : std::exchange(changed_, {})) {
    if (site->pending != HeapRow{}) sink(site->sample, std::exchange(site->pending, {}));
  }
}

std::vector<UnwoundSample*> HeapLedger::cut(const RowSink& sink) {
  flush(sink);
  note_peak(true);
  for (const auto& site : sites_) {
    const HeapRow row{.inuse_objects = site->live_objects,
                      .inuse_space = site->live_bytes,
                      .peak_space = site->peak_number == peak_number_ ? site->at_peak : site->live_bytes};
    if (row != HeapRow{}) sink(site->sample, row);
  }
  standard_error_ = std::sqrt(variance_ + std::exchange(leaked_variance_, 0));
  peak_level_ = -1;
  peak_bound_ = 0;
  note_peak(true);

  for (auto& [pid, heap] : heaps_) heap.resizing.clear();
  std::erase_if(sites_, [](const auto& site) { return site->live_bytes == 0 && site->live_objects == 0; });
  site_index_.clear();
  std::vector<UnwoundSample*> needed;
  needed.reserve(sites_.size());
  for (const auto& site : sites_) needed.push_back(&site->sample);
  return needed;
}

}  // namespace flamewright
