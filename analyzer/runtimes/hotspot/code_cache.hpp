#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "analyzer/runtimes/hotspot/blob.hpp"
#include "analyzer/runtimes/hotspot/counters.hpp"

namespace flamewright::hotspot {

// The memory in which the JVM keeps the code that it generates.
class CodeCache {
 public:
  CodeCache(Target& target, const Layout& layout, const Counters& counters)
      : target_(target), layout_(layout), sweeps_(target, counters.code_sweeps) {}

  // False until the JVM has set them up.
  bool read_heaps();
  bool holds(std::uint64_t address) const { return heap_of(address) != nullptr; }
  // The blob whose code holds `address`, or null.
  std::shared_ptr<Blob> find(std::uint64_t address, std::int64_t now);
  // Roughly, and with what has been dropped since.
  std::size_t bytes_taken() const { return bytes_taken_; }

 private:
  struct Heap {
    AddressSpan span;
    std::uint64_t segment_map = 0;
    std::uint32_t segment_shift = 0;
  };
  using Blobs = absl::btree_map<std::uint64_t, std::shared_ptr<Blob>>;

  const Heap* heap_of(std::uint64_t address) const;
  std::optional<std::uint64_t> block_of(std::uint64_t address);
  Blobs::iterator first_ending_after(std::uint64_t address);
  std::shared_ptr<Blob> read_blob(std::uint64_t address, std::int64_t now);
  bool is_current(Blob& blob, std::int64_t now);

  Target& target_;
  const Layout& layout_;
  std::vector<Heap> heaps_;
  FreeCounter sweeps_;
  Blobs blobs_;                  // by the start of the block; none overlap
  std::uint32_t newest_id_ = 0;  // of the nmethods that samples have surely run
  std::size_t bytes_taken_ = 0;
};

}  // namespace flamewright::hotspot
