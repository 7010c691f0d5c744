#include "collector/agent/slice_writer.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/formats/save.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostWaitingBytes = std::size_t{16} << 20;

}  // namespace

SliceWriter::SliceWriter(Store& store, const Retention& retention, AgentCounters& counters, Log& log,
                         std::function<void()> on_written)
    : store_(store),
      retention_(retention),
      counters_(counters),
      log_(log),
      on_written_(std::move(on_written)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void SliceWriter::submit(const Profile& profile) {
  StringSink encoded;
  save_profile(profile, "pprof", encoded);
  const Metadata& metadata = profile.metadata();

  const std::lock_guard lock(mutex_);
  waiting_bytes_ += encoded.text.size();
  waiting_.push_back({metadata.start_time, metadata.start_time + metadata.duration, std::move(encoded.text)});
  ++counters_.slices_waiting;
  while (waiting_.size() > 1 && waiting_bytes_ > kMostWaitingBytes) {
    log_.warn_sparingly(
        "dropped", {store_.directory(), fmt::format("the slice from {} is lost: too many wait for the disk",
                                                    format_timestamp(waiting_.front().begin))});
    waiting_bytes_ -= waiting_.front().bytes.size();
    waiting_.pop_front();
    --counters_.slices_waiting;
    ++counters_.slices_dropped;
  }
  has_news_ = true;
  submitted_.notify_one();
}

bool SliceWriter::finish() {
  thread_.request_stop();
  thread_.join();
  if (waiting_.empty()) return true;
  log_.warn({store_.directory(),
             fmt::format("{} from {} on could not be written, and will be missing",
                         counted(std::ssize(waiting_), "slice"), format_timestamp(waiting_.front().begin))});
  return false;
}

void SliceWriter::work(const std::stop_token& stop) {
  for (bool last_round = false; !last_round;) {
    {
      std::unique_lock lock(mutex_);
      submitted_.wait(lock, stop, [this] { return has_news_; });
      has_news_ = false;
      last_round = stop.stop_requested();
    }
    // What is too old makes room before a write, and what is too much shows only after it.
    do {
      store_.trim(retention_);
    } while (write_oldest());
  }
}

bool SliceWriter::write_oldest() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return false;
  Closed slice = std::move(waiting_.front());
  waiting_.pop_front();
  waiting_bytes_ -= slice.bytes.size();
  lock.unlock();
  try {
    store_.add(slice.begin, slice.end, slice.bytes);
  } catch (const Error& error) {
    failing_ = true;
    ++counters_.write_failures;
    log_.warn_sparingly("write", {store_.directory(), error.problem().what,
                                  "Recording goes on, and slices wait in memory. " + error.problem().remedy});
    lock.lock();
    waiting_bytes_ += slice.bytes.size();
    waiting_.push_front(std::move(slice));
    return false;
  }
  if (std::exchange(failing_, false)) log_.info(fmt::format("writing to {} works again", store_.directory()));
  --counters_.slices_waiting;
  ++counters_.slices_written;
  on_written_();
  return true;
}

}  // namespace flamewright
