#include "analyzer/formats/perf_data/unwind_queue.hpp"

#include <algorithm>
#include <thread>

namespace flamewright::perf_data {
namespace {

// About a millisecond of unwinding, against some 50 µs to start its thread.
constexpr std::size_t kSamplesInBatch = 512;
// The caller's share of the work, reading and interning, is about a third, so more would only wait.
constexpr unsigned kMostUnwindingThreads = 8;

// Each step of a walk needs the word that the last one read, so it would wait for memory at every frame.
void prefetch_stack(const StackCopy& stack) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kUsualDepth = 2048;
  for (std::size_t offset = 0; offset < std::min(stack.bytes.size(), kUsualDepth); offset += kCacheLine)
    __builtin_prefetch(&stack.bytes[offset]);
}

}  // namespace

UnwindQueue::UnwindQueue(const ResolverOptions& options, unsigned threads,
                         std::function<void(QueuedSample&)> deliver)
    : deliver_(std::move(deliver)) {
  threads =
      std::clamp(threads != 0 ? threads : std::thread::hardware_concurrency(), 1U, kMostUnwindingThreads);
  while (batches_.size() <= threads) batches_.push_back({.unwinder = Unwinder(options)});
}

QueuedSample& UnwindQueue::next() {
  Batch& batch = batches_[filling_];
  // A sample's views of its own vectors last when it is moved.
  if (batch.count == batch.samples.size()) batch.samples.emplace_back();
  return batch.samples[batch.count];
}

void UnwindQueue::push() {
  if (++batches_[filling_].count == kSamplesInBatch) start_batch();
}

void UnwindQueue::flush() {
  for (std::size_t turn = 0; turn < batches_.size(); ++turn) start_batch();
}

// Then empties the oldest, which is the next to be filled.
void UnwindQueue::start_batch() {
  if (Batch& full = batches_[filling_]; full.count > 0) {
    full.unwinding = std::async(std::launch::async | std::launch::deferred, [&full] {
      for (std::size_t index = 0; index < full.count; ++index) {
        if (index + 1 < full.count) prefetch_stack(full.samples[index + 1].sample.where.stack);
        QueuedSample& queued = full.samples[index];
        full.unwinder.unwind(queued.sample.where, *queued.context.address_space, queued.user_stack);
      }
    });
  }
  filling_ = (filling_ + 1) % batches_.size();
  Batch& oldest = batches_[filling_];
  if (!oldest.unwinding.valid()) return;
  oldest.unwinding.get();
  for (QueuedSample& queued : std::span(oldest.samples).first(std::exchange(oldest.count, 0)))
    deliver_(queued);
}

}  // namespace flamewright::perf_data
