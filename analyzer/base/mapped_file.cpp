#include "analyzer/base/mapped_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>

namespace flamewright {
namespace {

// What the signal handler knows. One file is mapped at a time; a second reader has to copy.
struct GuardedRange {
  std::atomic<bool> available = false;
  std::atomic<std::uintptr_t> start = 0;
  std::atomic<std::size_t> size = 0;
  std::atomic<bool> was_cut = false;
  std::uintptr_t page_size = 0;
} guarded_range;

void on_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  const std::uintptr_t page = address - address % guarded_range.page_size;
  if (address - guarded_range.start < guarded_range.size &&
      ::mmap(reinterpret_cast<void*>(page), guarded_range.start + guarded_range.size - page, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
    guarded_range.was_cut = true;
    return;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void guard_mapped_files() {
  guarded_range.page_size = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  guarded_range.available = ::sigaction(SIGBUS, &action, nullptr) == 0;
}

MappedFile::MappedFile(int descriptor, std::size_t size) {
  if (!guarded_range.available.exchange(false)) return;
  const void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) {
    guarded_range.available = true;
    return;
  }
  bytes_ = {static_cast<const char*>(start), size};
  guarded_range.was_cut = false;
  guarded_range.start = reinterpret_cast<std::uintptr_t>(start);
  guarded_range.size = size;
}

MappedFile::~MappedFile() {
  if (bytes_.empty()) return;
  guarded_range.size = 0;
  ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  guarded_range.available = true;
}

bool MappedFile::was_cut() const { return !bytes_.empty() && guarded_range.was_cut; }

void MappedFile::release(std::size_t begin, std::size_t end) const {
  begin -= begin % guarded_range.page_size;
  ::madvise(const_cast<char*>(bytes_.data()) + begin, end - begin, MADV_DONTNEED);
}

}  // namespace flamewright
