#pragma once

#include <liburing.h>

#include <cstdint>
#include <memory>
#include <string_view>

namespace flamewright::target {

// An io_uring instance, and the buffers from which the kernel picks one for each receive.
class Ring {
 public:
  static constexpr int kBufferGroup = 0;

  Ring();
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  // Returns whether the kernel took the setting.
  bool set_busy_poll(unsigned microseconds);
  // From now on the ring belongs to the calling thread.
  void claim();

  // An empty request to fill in. It goes to the kernel with the next wait().
  io_uring_sqe* next_request();
  void wait();
  // Takes a completion off the queue. Returns false when there is none.
  bool pop(std::uint64_t& tag, int& result, unsigned& flags);

  std::string_view buffer(unsigned id, std::size_t bytes) const;
  void give_back(unsigned id);

 private:
  struct Memory;

  std::unique_ptr<Memory> memory_;
  io_uring ring_{};
};

}  // namespace flamewright::target
