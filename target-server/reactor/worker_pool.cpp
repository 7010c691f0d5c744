#include "target-server/reactor/worker_pool.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>

namespace flamewright::target {
namespace {

constexpr std::size_t kLongestQueue = 65536;
constexpr std::chrono::microseconds kLongestNap = std::chrono::milliseconds(250);

}  // namespace

WorkerPool::WorkerPool(std::string name, std::size_t threads) : name_(std::move(name)) {
  try {
    while (size() < threads) threads_.emplace_back("pool-" + name_, [this] { serve(); });
  } catch (const std::system_error& error) {
    dismiss();
    throw std::runtime_error("cannot start the threads of pool '" + name_ + "': " + error.what());
  }
}

WorkerPool::~WorkerPool() { dismiss(); }

void WorkerPool::dismiss() {
  const std::lock_guard lock(mutex_);
  dismissed_ = true;
  wake_.notify_all();
}

bool WorkerPool::submit(std::function<void()> work, Loop& loop, Token connection) {
  {
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= kLongestQueue) return false;
    queue_.push_back({std::move(work), &loop, connection});
  }
  wake_.notify_one();
  return true;
}

void WorkerPool::sleep(std::chrono::microseconds span) const {
  for (; span.count() > 0 && !dismissed_; span -= kLongestNap) {
    std::this_thread::sleep_for(std::min(span, kLongestNap));
  }
}

WorkerPool::Totals WorkerPool::totals() {
  const std::lock_guard lock(mutex_);
  return {totals_.jobs, totals_.blocked, queue_.size()};
}

void WorkerPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return dismissed_ || !queue_.empty(); });
    if (dismissed_) return;
    const Job job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const Clock::time_point start = Clock::now();
    job.work();
    const Clock::duration blocked = Clock::now() - start;
    job.loop->post_resume(job.connection);
    lock.lock();
    ++totals_.jobs;
    totals_.blocked += blocked;
  }
}

}  // namespace flamewright::target
