#pragma once

#include <map>
#include <memory>

#include "analyzer/runtimes/hotspot/blob.hpp"
#include "analyzer/runtimes/hotspot/freshness.hpp"

namespace flamewright::hotspot {

// The memory in which the JVM keeps the code that it generates.
class CodeCache {
 public:
  CodeCache(Target& target, const Layout& layout) : target_(target), layout_(layout) {}

  // False until the JVM has set them up.
  bool read_heaps();
  bool holds(std::uint64_t address) const { return heap_of(address) != nullptr; }
  // The blob whose code holds `address`, or null.
  std::shared_ptr<Blob> find(std::uint64_t address, std::int64_t now);
  // Whether other code may have been at `address` at `now`.
  bool is_in_doubt(std::uint64_t address, std::int64_t now) const;
  std::size_t bytes_held() const;

 private:
  struct Heap {
    AddressSpan span;
    std::uint64_t segment_map = 0;
    std::uint32_t segment_shift = 0;
  };
  struct Entry {
    std::shared_ptr<Blob> blob;
    Freshness freshness;
  };
  struct Freed {
    AddressSpan span;
    std::int64_t noticed = 0;
  };
  using Entries = std::map<std::uint64_t, Entry>;

  const Heap* heap_of(std::uint64_t address) const;
  std::optional<std::uint64_t> block_of(std::uint64_t address);
  Entries::iterator first_ending_after(std::uint64_t address);
  Entries::iterator forget(Entries::iterator entry, std::int64_t now);

  Target& target_;
  const Layout& layout_;
  std::vector<Heap> heaps_;
  Entries entries_;  // by the start of the block; none overlap
  std::vector<Freed> freed_;
};

}  // namespace flamewright::hotspot
