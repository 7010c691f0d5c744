#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/resolve/perf_record.hpp"

struct ZSTD_DCtx_s;

namespace flamewright::perf_data {

// The kinds of record that perf adds to the kernel's.
enum ToolRecord : std::uint32_t {
  kFirstToolRecord = 64,
  kAttributes = 64,
  kTracingData = 66,
  kBuildId = 67,
  kFinishedRound = 68,
  kHardwareTrace = 71,
  kEventUpdate = 78,
  kFeature = 80,
  kCompressed = 81,
  kCompressedAligned = 83,
};

struct Record : perf_record::Record {
  std::shared_ptr<const void> storage;  // keeps `body` alive
};

// Cuts bytes into records, which share the blocks that the bytes were read into.
class RecordSplitter {
 public:
  RecordSplitter() = default;
  // Of bytes that are all there, and that outlive the records.
  explicit RecordSplitter(std::string_view bytes) : bytes_(bytes.data()), end_(bytes.size()) {}

  // Where the next bytes go. Say how many came with filled().
  std::span<char> room();
  void filled(std::size_t count) { end_ += count; }

  // Empty when more bytes are needed, or from the first impossible header on.
  std::optional<Record> next();
  // Passes over bytes that belong to the last record, though its size leaves them out.
  void skip(std::uint64_t count) { to_skip_ = count; }

  std::size_t position() const { return start_; }
  bool is_damaged() const { return damaged_; }
  bool ends_inside_record() const { return start_ != end_ || to_skip_ != 0; }

 private:
  using Block = std::vector<char>;

  std::vector<std::shared_ptr<Block>> pool_;
  std::shared_ptr<Block> block_;
  const char* bytes_ = nullptr;  // the block's, if there is one
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::uint64_t to_skip_ = 0;
  bool damaged_ = false;
};

// The records of a data section in the order of the file, with compressed ones unpacked.
class RecordStream {
 public:
  // Fills what it can of a buffer, and returns 0 at the end.
  using Source = std::function<std::size_t(std::span<char>)>;

  explicit RecordStream(Source source);
  // Of a data section that is in memory, and outlives the records.
  explicit RecordStream(std::string_view bytes);
  // How far into those bytes it has come.
  std::size_t position() const { return stored_.position(); }

  std::optional<Record> next();

  bool is_damaged() const { return bad_compression_ || stored_.is_damaged() || unpacked_.is_damaged(); }
  bool ends_inside_record() const { return stored_.ends_inside_record() || unpacked_.ends_inside_record(); }

 private:
  std::optional<Record> next_stored();
  bool unpack_more();

  Source source_;
  RecordSplitter stored_;
  RecordSplitter unpacked_;
  // One zstd stream runs through all the compressed records.
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  Record packed_;
  std::uint64_t packed_bytes_ = 0;
  std::uint64_t unpacked_bytes_ = 0;
  bool output_pending_ = false;
  bool bad_compression_ = false;
};

// Puts records into order of time. perf empties each CPU's buffer in turn and then marks a round, so a record
// can be older than those of its own round and of the one before, but no others.
class RecordOrder {
 public:
  explicit RecordOrder(std::function<void(const Record&)> deliver) : deliver_(std::move(deliver)) {}

  void add(Record record, std::uint64_t time);
  void end_round();
  void flush() { deliver_until(UINT64_MAX); }

 private:
  struct Waiting {
    std::uint64_t time;
    Record record;
  };

  void sort_waiting();
  void deliver_first(std::size_t count);
  void deliver_until(std::uint64_t time);

  std::function<void(const Record&)> deliver_;
  std::vector<Waiting> waiting_;
  std::size_t sorted_ = 0;
  std::size_t waiting_bytes_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t latest_of_last_round_ = 0;
};

}  // namespace flamewright::perf_data
