// Large tables are read at random, so with small pages a tenth of the time goes to page faults and TLB
// misses.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

void* operator new(std::size_t size) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* memory = nullptr;
  if (size < kHugePage) {
    memory = std::malloc(std::max<std::size_t>(size, 1));
  } else if (::posix_memalign(&memory, kHugePage, size) == 0) {
    ::madvise(memory, size / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
