#include "collector/capture/perf_buffer.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "analyzer/resolve/files/descriptor_pool.hpp"
#include "collector/capture/privileges.hpp"

namespace flamewright {

perf_event_attr quiet_event() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

UniqueFd open_perf_event(const perf_event_attr& attributes, int pid, int cpu, unsigned long flags) {
  return open_making_room([&] {
    return static_cast<int>(
        ::syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC));
  });
}

PerfBuffer::PerfBuffer(int cpu, std::size_t bytes, bool eager) : cpu_(cpu), size_(bytes) {
  constexpr std::size_t kSmallest = 128 << 10;
  for (;; size_ /= 2) {
    perf_event_attr attributes = quiet_event();
    attributes.watermark = 1;
    attributes.wakeup_watermark = eager ? 1 : size_ / 8;
    owner_ = open_perf_event(attributes, ::getpid(), cpu);
    if (!owner_) throw perf_refusal(errno, {}, false);
    void* memory =
        ::mmap(nullptr, size_ + ::getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, owner_.get(), 0);
    if (memory != MAP_FAILED) {
      control_ = static_cast<perf_event_mmap_page*>(memory);
      return;
    }
    if (size_ <= kSmallest) {
      throw system_error(errno, {}, "cannot map a buffer for perf events",
                         "Raise 'ulimit -l', or 'sysctl kernel.perf_event_mlock_kb'.");
    }
  }
}

PerfBuffer::~PerfBuffer() { ::munmap(control_, size_ + ::getpagesize()); }

std::span<const std::byte> PerfBuffer::front() {
  const std::uint64_t tail = control_->data_tail;
  if (!front_.empty() || std::atomic_ref(control_->data_head).load(std::memory_order_acquire) == tail) {
    return front_;
  }
  const std::byte* data = reinterpret_cast<const std::byte*>(control_) + ::getpagesize();
  const std::size_t start = tail & (size_ - 1);
  perf_event_header header{};
  std::memcpy(&header, data + start, sizeof header);
  if (start + header.size <= size_) return front_ = {data + start, header.size};
  joined_.assign(data + start, data + size_);
  joined_.insert(joined_.end(), data, data + (start + header.size - size_));
  return front_ = joined_;
}

std::uint64_t PerfBuffer::note_head() {
  constexpr std::size_t kLargestRecord = 64 << 10;
  const std::uint64_t head = std::atomic_ref(control_->data_head).load(std::memory_order_relaxed);
  if (head - control_->data_tail + kLargestRecord >= size_) head_when_full_ = head;
  return head;
}

bool PerfBuffer::may_have_unreported_losses() {
  const std::uint64_t head = note_head();
  return head_when_full_ == head;
}

void PerfBuffer::pop() {
  note_head();
  std::atomic_ref(control_->data_tail).store(control_->data_tail + front_.size(), std::memory_order_release);
  front_ = {};
}

}  // namespace flamewright
