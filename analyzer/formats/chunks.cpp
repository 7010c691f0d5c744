#include "analyzer/formats/chunks.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "analyzer/base/limits.hpp"
#include "analyzer/formats/input/scan.hpp"

namespace flamewright {
namespace {

// Reading and committing are serial, so more threads would only wait.
constexpr unsigned kMostChunkThreads = 8;
constexpr unsigned kChunksPerReport = 4;
// People leave out the last line end. Programs do so only when they are stopped, after a block or more.
constexpr std::size_t kLargestHandMadeBytes = 4095;

unsigned usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::thread::hardware_concurrency();
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

class ChunkPipeline {
 public:
  ChunkPipeline(Reading& reading, const ChunkFormat& format) : reading_(reading), format_(format) {}

  void run() {
    const unsigned wanted = reading_.options.threads != 0 ? reading_.options.threads : usable_cores();
    const std::size_t head_size = reading_.input.head().size();
    const bool small = head_size < Input::kHeadBytes;
    if (small) chunk_bytes_ = head_size + 1;
    {
      std::vector<std::jthread> others;
      while (!small && others.size() + 1 < std::min(wanted, kMostChunkThreads)) {
        others.emplace_back([this] { work(); });
      }
      work();
    }
    if (failure_) std::rethrow_exception(failure_);
    if (lacks_last_line_end_ && head_size > kLargestHandMadeBytes) reading_.ends_abruptly = true;
  }

 private:
  void work() {
    std::unique_ptr<ChunkParser> parser;
    std::string buffer;
    for (;;) {
      std::unique_lock input_lock(input_mutex_);
      if (ended_) return;
      const std::uint64_t turn = turns_given_++;
      // A failure waits for its turn too, so that the first in the file is the one reported.
      std::exception_ptr failure;
      std::uint64_t lines = 0;
      try {
        const std::string_view text = next_chunk(buffer);
        input_lock.unlock();
        if (!parser) parser = format_.make_parser();
        lines = parser->parse(text);
      } catch (...) {
        failure = std::current_exception();
        ended_ = true;
        if (input_lock) input_lock.unlock();
      }
      take_turn(turn, [&] {
        if (failure) std::rethrow_exception(failure);
        parser->commit(lines_committed_);
        lines_committed_ += lines;
        if (turn % kChunksPerReport == kChunksPerReport - 1) {
          const std::scoped_lock lock(input_mutex_);
          reading_.report_progress();
        }
      });
    }
  }

  template <class Step>
  void take_turn(std::uint64_t turn, const Step& step) {
    std::unique_lock lock(turn_mutex_);
    turn_changed_.wait(lock, [&] { return turns_taken_ == turn; });
    try {
      if (!failure_) step();
    } catch (...) {
      failure_ = std::current_exception();
      ended_ = true;
    }
    ++turns_taken_;
    lock.unlock();
    turn_changed_.notify_all();
  }

  std::string_view next_chunk(std::string& buffer) {
    ByteStream& stream = reading_.input.stream();
    std::size_t size = carried_.size();
    if (buffer.size() < size) buffer.resize(size);
    carried_.copy(buffer.data(), size);
    for (;;) {
      if (size > limits::kLineBytes) throw line_too_long();
      const std::size_t wanted = std::min(std::max(chunk_bytes_, size * 2), limits::kLineBytes + 1);
      if (buffer.size() <= wanted) buffer.resize(wanted + 1);
      size += stream.read(buffer.data() + size, wanted - size);
      const std::string_view text(buffer.data(), size);
      if (size < wanted) {
        ended_ = true;
        // The last record of a stream that was cut may have lost digits or frames.
        if (stream.cut_off()) return text.substr(0, format_.whole_records(text));
        if (text.empty() || text.ends_with('\n')) return text;
        lacks_last_line_end_ = true;
        buffer[size] = '\n';
        return {buffer.data(), size + 1};
      }
      if (const std::size_t whole = format_.whole_records(text); whole > 0) {
        carried_ = text.substr(whole);
        chunk_bytes_ = std::min(2 * chunk_bytes_, format_.largest_chunk);
        return text.substr(0, whole);
      }
    }
  }

  Reading& reading_;
  const ChunkFormat& format_;
  std::size_t chunk_bytes_ = kChunkBytes;
  std::atomic<bool> ended_ = false;

  std::mutex input_mutex_;
  std::string carried_;
  bool lacks_last_line_end_ = false;
  std::uint64_t turns_given_ = 0;

  std::mutex turn_mutex_;
  std::condition_variable turn_changed_;
  std::uint64_t turns_taken_ = 0;
  std::uint64_t lines_committed_ = 0;
  std::exception_ptr failure_;
};

class LineVisitor final : public ChunkParser {
 public:
  explicit LineVisitor(const std::function<void(std::string_view, std::uint64_t)>& visit) : visit_(visit) {}

  std::uint64_t parse(std::string_view text) override {
    text_ = text;
    return static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  }

  void commit(std::uint64_t lines_before) override {
    while (!text_.empty()) visit_(scan::trim_end(scan::take_line(text_)), ++lines_before);
  }

 private:
  const std::function<void(std::string_view, std::uint64_t)>& visit_;
  std::string_view text_;
};

}  // namespace

void read_line_by_line(Reading& reading, const std::function<void(std::string_view, std::uint64_t)>& visit) {
  read_in_chunks(reading, {whole_lines, [&] { return std::make_unique<LineVisitor>(visit); }});
}

std::size_t whole_lines(std::string_view text) { return text.rfind('\n') + 1; }

void read_in_chunks(Reading& reading, const ChunkFormat& format) { ChunkPipeline(reading, format).run(); }

}  // namespace flamewright
