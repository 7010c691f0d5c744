#pragma once

#include <deque>
#include <functional>
#include <future>
#include <vector>

#include "analyzer/formats/perf_data/records.hpp"
#include "analyzer/resolve/resolver.hpp"
#include "analyzer/resolve/unwind/unwinder.hpp"

namespace flamewright::perf_data {

struct QueuedSample {
  Record record;  // holds the bytes that `sample` views
  std::size_t event = 0;
  perf_record::Sample sample;
  Resolver::SampleContext context;
  UserStack user_stack;
};

// Unwinds batches of samples on other threads, and hands them back in order on the caller's.
class UnwindQueue {
 public:
  // `threads` is 0 for one on each core.
  UnwindQueue(const ResolverOptions& options, unsigned threads, std::function<void(QueuedSample&)> deliver);

  // The place to fill in before push(). Its vectors keep their room from an earlier sample.
  QueuedSample& next();
  // May deliver earlier samples.
  void push();
  void flush();

 private:
  struct Batch {
    std::vector<QueuedSample> samples;
    std::size_t count = 0;
    Unwinder unwinder;
    std::future<void> unwinding;  // last, so that it is waited for before the rest goes
  };

  void start_batch();

  std::function<void(QueuedSample&)> deliver_;
  // A ring: one is being filled, and those after it, oldest first, are being unwound.
  std::deque<Batch> batches_;
  std::size_t filling_ = 0;
};

}  // namespace flamewright::perf_data
