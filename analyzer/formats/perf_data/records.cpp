#include "analyzer/formats/perf_data/records.hpp"

#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "analyzer/formats/input/limit_errors.hpp"
#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::perf_data {
namespace {

constexpr std::size_t kLargestRecord = 1 << 16;
constexpr std::size_t kRecordBlockBytes = 8 * kLargestRecord;
// For files that mark no rounds, or huge ones.
constexpr std::size_t kMostWaitingBytes = std::size_t{128} << 20;

}  // namespace

std::span<char> RecordSplitter::room() {
  if (!block_ || kRecordBlockBytes - end_ < kLargestRecord) {
    const auto unused = std::ranges::find(pool_, 1, &std::shared_ptr<Block>::use_count);
    auto fresh =
        unused != pool_.end() ? *unused : pool_.emplace_back(std::make_shared<Block>(kRecordBlockBytes));
    if (block_) std::memcpy(fresh->data(), block_->data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    block_ = std::move(fresh);
    bytes_ = block_->data();
  }
  return std::span(*block_).subspan(end_);
}

std::optional<Record> RecordSplitter::next() {
  const std::size_t skipped = std::min<std::uint64_t>(to_skip_, end_ - start_);
  start_ += skipped;
  to_skip_ -= skipped;
  perf_event_header header{};
  if (damaged_ || end_ - start_ < sizeof header) return std::nullopt;
  const char* const bytes = bytes_ + start_;
  std::memcpy(&header, bytes, sizeof header);
  damaged_ = header.size < sizeof header || header.type == 0 || header.type > UINT8_MAX;
  if (damaged_ || end_ - start_ < header.size) return std::nullopt;
  start_ += header.size;
  __builtin_prefetch(bytes_ + start_);
  return Record{{header, {bytes + sizeof header, header.size - sizeof header}}, block_};
}

RecordStream::RecordStream(Source source)
    : source_(std::move(source)), decompressor_(nullptr, ZSTD_freeDCtx) {}

RecordStream::RecordStream(std::string_view bytes) : stored_(bytes), decompressor_(nullptr, ZSTD_freeDCtx) {}

std::optional<Record> RecordStream::next_stored() {
  while (!stored_.is_damaged()) {
    if (auto record = stored_.next()) {
      ByteCursor body(record->body);
      if (record->header.type == kTracingData) stored_.skip((std::uint64_t{body.u32()} + 7) / 8 * 8);
      if (record->header.type == kHardwareTrace) stored_.skip(body.u64());
      return record;
    }
    const std::size_t count = stored_.is_damaged() || !source_ ? 0 : source_(stored_.room());
    if (count == 0) break;
    stored_.filled(count);
  }
  return std::nullopt;
}

bool RecordStream::unpack_more() {
  if (packed_.body.empty() && !output_pending_) return false;
  if (!decompressor_) decompressor_.reset(ZSTD_createDCtx());
  const std::span<char> room = unpacked_.room();
  ZSTD_inBuffer input{packed_.body.data(), packed_.body.size(), 0};
  ZSTD_outBuffer output{room.data(), room.size(), 0};
  bad_compression_ =
      !decompressor_ || ZSTD_isError(ZSTD_decompressStream(decompressor_.get(), &output, &input)) != 0;
  packed_.body.remove_prefix(input.pos);
  unpacked_.filled(output.pos);
  check_expansion(unpacked_bytes_ += output.pos, packed_bytes_ += input.pos,
                  limits::kPerfRecordExpansionFactor);
  output_pending_ = output.pos == output.size;
  return true;
}

std::optional<Record> RecordStream::next() {
  while (!is_damaged()) {
    if (auto record = unpacked_.next()) return record;
    if (is_damaged() || unpack_more()) continue;
    auto record = next_stored();
    if (!record || (record->header.type != kCompressed && record->header.type != kCompressedAligned))
      return record;
    packed_ = std::move(*record);
    if (packed_.header.type == kCompressedAligned) {
      ByteCursor body(packed_.body);
      packed_.body = body.take(body.u64());
      bad_compression_ = !body.ok();
    }
  }
  return std::nullopt;
}

void RecordOrder::add(Record record, std::uint64_t time) {
  latest_ = std::max(latest_, time);
  waiting_bytes_ += record.header.size + sizeof(Waiting);
  waiting_.push_back({time, std::move(record)});
  if (waiting_bytes_ < kMostWaitingBytes) return;
  sort_waiting();
  deliver_first(waiting_.size() / 2);
}

void RecordOrder::end_round() { deliver_until(std::exchange(latest_of_last_round_, latest_)); }

void RecordOrder::sort_waiting() {
  const auto fresh = waiting_.begin() + static_cast<std::ptrdiff_t>(sorted_);
  const auto earlier = [](const Waiting& a, const Waiting& b) { return a.time < b.time; };
  if (!std::is_sorted(fresh, waiting_.end(), earlier)) std::stable_sort(fresh, waiting_.end(), earlier);
  std::inplace_merge(waiting_.begin(), fresh, waiting_.end(), earlier);
  sorted_ = waiting_.size();
}

void RecordOrder::deliver_first(std::size_t count) {
  for (const Waiting& entry : std::span(waiting_).first(count)) {
    deliver_(entry.record);
    waiting_bytes_ -= entry.record.header.size + sizeof(Waiting);
  }
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(count));
  sorted_ -= count;
}

void RecordOrder::deliver_until(std::uint64_t time) {
  sort_waiting();
  deliver_first(static_cast<std::size_t>(std::ranges::upper_bound(waiting_, time, {}, &Waiting::time) -
                                         waiting_.begin()));
}

}  // namespace flamewright::perf_data
