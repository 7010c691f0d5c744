#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "target-server/reactor/loop.hpp"

namespace flamewright::target {

// Threads for work that blocks, so that no loop does. It times each job.
class WorkerPool {
 public:
  struct Totals {
    std::uint64_t jobs = 0;
    std::chrono::nanoseconds blocked{};
    std::size_t queued = 0;
  };

  WorkerPool(std::string name, std::size_t threads);
  // Drops the queue, and cuts short every sleep().
  ~WorkerPool();

  // Runs `work`, then resumes the connection. Returns false when the queue is full.
  bool submit(std::function<void()> work, Loop& loop, Token connection);
  // For a job to block in.
  void sleep(std::chrono::microseconds span) const;

  const std::string& name() const { return name_; }
  std::size_t size() const { return threads_.size(); }
  Totals totals();

 private:
  struct Job {
    std::function<void()> work;
    Loop* loop;
    Token connection;
  };
  void serve();
  void dismiss();

  const std::string name_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> queue_;
  Totals totals_;
  std::atomic<bool> dismissed_ = false;
  std::deque<Thread> threads_;
};

}  // namespace flamewright::target
