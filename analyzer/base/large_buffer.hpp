#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <string>

namespace flamewright {

// Zeros that are about to be overwritten. A large buffer gets its memory at once, in huge pages where it can,
// since faulting it in page by page takes longer than filling it.
inline std::string buffer_of(std::size_t size) {
  constexpr std::size_t kLarge = std::size_t{256} << 10;
  std::string bytes;
  bytes.reserve(size);
  if (size >= kLarge) {
    const auto start = reinterpret_cast<std::uintptr_t>(bytes.data()) / 4096 * 4096;
    ::madvise(reinterpret_cast<void*>(start), size, MADV_HUGEPAGE);
    ::madvise(reinterpret_cast<void*>(start), size, MADV_POPULATE_WRITE);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace flamewright
