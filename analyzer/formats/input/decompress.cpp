#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <new>

#include "analyzer/base/error.hpp"
#include "analyzer/formats/input/limit_errors.hpp"
#include "analyzer/formats/input/stream.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b\x08";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
constexpr std::string_view kZstdSkippableMagic = "\x50\x2a\x4d\x18";  // pzstd starts with one

// Feeds a codec from a stream. Several members may follow each other, as after `cat a.gz b.gz`.
class Decompressor : public ByteStream {
 public:
  Decompressor(StreamPointer source, const std::uint64_t& stored)
      : source_(std::move(source)), stored_(stored) {}

  bool cut_off() const override { return !between_members_; }

 protected:
  struct Step {
    std::size_t consumed;
    std::size_t produced;
    bool member_ended;
  };
  virtual Step step(std::string_view packed, char* target, std::size_t size) = 0;

  static Error damaged(std::string_view codec, std::string_view reason) {
    return {{},
            fmt::format("the {} data is damaged: {}", codec, reason),
            "Copy or record the file again, in binary mode."};
  }

 private:
  std::size_t produce(char* target, std::size_t size) override {
    constexpr std::size_t kBlockBytes = std::size_t{1} << 17;
    for (;;) {
      if (packed_.empty()) {
        packed_ = source_->peek(kBlockBytes);
        source_->skip(packed_.size());
      }
      if (between_members_) {
        if (packed_.empty()) return 0;
        // Tape archives and some downloaders pad with zeros.
        packed_.remove_prefix(std::min(packed_.find_first_not_of('\0'), packed_.size()));
        if (packed_.empty()) continue;
      }
      const bool starved = packed_.empty();
      const Step done = step(packed_, target, std::min(size, kBlockBytes * 8));
      packed_.remove_prefix(done.consumed);
      between_members_ = done.member_ended;
      check_expansion(produced_ += done.produced, stored_);
      if (done.produced > 0 || starved) return done.produced;
    }
  }

  StreamPointer source_;
  const std::uint64_t& stored_;
  std::string_view packed_;
  bool between_members_ = false;
  std::uint64_t produced_ = 0;
};

class GzipStream final : public Decompressor {
 public:
  GzipStream(StreamPointer source, const std::uint64_t& stored) : Decompressor(std::move(source), stored) {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&state_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { inflateEnd(&state_); }

 private:
  Step step(std::string_view packed, char* target, std::size_t size) override {
    state_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    state_.avail_in = static_cast<uInt>(packed.size());
    state_.next_out = reinterpret_cast<Bytef*>(target);
    state_.avail_out = static_cast<uInt>(size);
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw damaged("gzip", state_.msg != nullptr ? state_.msg : zError(status));
    }
    if (status == Z_STREAM_END) inflateReset(&state_);
    return {packed.size() - state_.avail_in, size - state_.avail_out, status == Z_STREAM_END};
  }

  z_stream state_{};
};

class ZstdStream final : public Decompressor {
 public:
  ZstdStream(StreamPointer source, const std::uint64_t& stored) : Decompressor(std::move(source), stored) {
    if (!state_) throw std::bad_alloc();
  }

 private:
  Step step(std::string_view packed, char* target, std::size_t size) override {
    ZSTD_inBuffer from{packed.data(), packed.size(), 0};
    ZSTD_outBuffer to{target, size, 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) throw damaged("zstd", ZSTD_getErrorName(status));
    return {from.pos, to.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

bool decompress_if_needed(StreamPointer& stream, const std::uint64_t& stored) {
  const std::string_view magic = stream->peek(kZstdMagic.size());
  if (magic.starts_with(kGzipMagic)) {
    stream = std::make_unique<GzipStream>(std::move(stream), stored);
  } else if (magic == kZstdMagic || magic == kZstdSkippableMagic) {
    stream = std::make_unique<ZstdStream>(std::move(stream), stored);
  } else {
    return false;
  }
  return true;
}

}  // namespace flamewright
