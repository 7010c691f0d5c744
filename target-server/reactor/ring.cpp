#include "target-server/reactor/ring.hpp"

#include <array>
#include <stdexcept>
#include <string>
#include <system_error>

namespace flamewright::target {
namespace {

constexpr unsigned kRequestSlots = 512;
constexpr unsigned kCompletionSlots = 4096;
constexpr unsigned kBufferCount = 512;
constexpr unsigned kBufferBytes = 4096;

// The kernel's io_uring_napi and its opcode, from Linux 6.9, which Debian 12's headers predate.
struct RingBusyPoll {
  std::uint32_t microseconds;
  std::array<std::uint8_t, 12> unused;
};
constexpr unsigned kRegisterBusyPoll = 27;

[[noreturn]] void refuse_ring(int result) {
  throw std::runtime_error("cannot use io_uring: " + std::generic_category().message(-result) +
                           "\nIt needs Linux 6.1, and containers often forbid it. Use --backend epoll.");
}

}  // namespace

struct alignas(65536) Ring::Memory {  // a whole page, on any architecture
  std::array<io_uring_buf, kBufferCount> offered{};
  std::array<std::array<char, kBufferBytes>, kBufferCount> buffers;
  std::uint16_t tail = 0;
};

Ring::Ring() : memory_(new Memory) {
  // Deferred task work lets the kernel finish receives in one batch, when this thread next asks.
  io_uring_params parameters{.cq_entries = kCompletionSlots,
                             .flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                                      IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE |
                                      IORING_SETUP_R_DISABLED};
  if (const int result = io_uring_queue_init_params(kRequestSlots, &ring_, &parameters)) refuse_ring(result);
  io_uring_buf_reg offer{.ring_addr = reinterpret_cast<std::uintptr_t>(memory_->offered.data()),
                         .ring_entries = kBufferCount,
                         .bgid = kBufferGroup};
  if (const int result = io_uring_register_buf_ring(&ring_, &offer, 0)) {
    io_uring_queue_exit(&ring_);
    refuse_ring(result);
  }
  for (unsigned id = 0; id < kBufferCount; ++id) give_back(id);
}

Ring::~Ring() { io_uring_queue_exit(&ring_); }

bool Ring::set_busy_poll(unsigned microseconds) {
  RingBusyPoll polling{.microseconds = microseconds};
  return io_uring_register(ring_.ring_fd, kRegisterBusyPoll, &polling, 1) == 0;
}

void Ring::claim() {
  if (const int result = io_uring_register(ring_.ring_fd, IORING_REGISTER_ENABLE_RINGS, nullptr, 0)) {
    refuse_ring(result);
  }
}

io_uring_sqe* Ring::next_request() {
  if (io_uring_sq_space_left(&ring_) == 0) io_uring_submit(&ring_);
  io_uring_sqe* request = io_uring_get_sqe(&ring_);
  if (request == nullptr) throw std::runtime_error("the kernel takes no more io_uring requests");
  return request;
}

void Ring::wait() {
  const int result = io_uring_submit_and_wait(&ring_, 1);
  if (result < 0 && result != -EINTR && result != -EAGAIN && result != -EBUSY) refuse_ring(result);
}

bool Ring::pop(std::uint64_t& tag, int& result, unsigned& flags) {
  if (io_uring_cq_ready(&ring_) == 0) return false;
  const io_uring_cqe& completion = ring_.cq.cqes[*ring_.cq.khead & ring_.cq.ring_mask];
  tag = completion.user_data;
  result = completion.res;
  flags = completion.flags;
  io_uring_cq_advance(&ring_, 1);
  return true;
}

std::string_view Ring::buffer(unsigned id, std::size_t bytes) const {
  return {memory_->buffers[id].data(), bytes};
}

// By hand, because the header's io_uring_buf_ring has another layout in C++ than in C.
void Ring::give_back(unsigned id) {
  io_uring_buf& entry = memory_->offered[memory_->tail++ % kBufferCount];
  entry.addr = reinterpret_cast<std::uintptr_t>(memory_->buffers[id].data());
  entry.len = kBufferBytes;
  entry.bid = id;
  // The kernel reads the tail from the first entry's spare field.
  __atomic_store_n(&memory_->offered[0].resv, memory_->tail, __ATOMIC_RELEASE);
}

}  // namespace flamewright::target
