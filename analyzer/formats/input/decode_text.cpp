#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "analyzer/base/error.hpp"
#include "analyzer/formats/input/stream.hpp"

namespace flamewright {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kTextBlockBytes = std::size_t{1} << 16;

struct WideEncoding {
  std::string_view mark;
  const char* name;
  std::size_t unit;
  std::size_t low_byte;
};

// UTF-32LE comes first, because its mark starts with that of UTF-16LE.
constexpr std::array kWideEncodings{
    WideEncoding{"\xff\xfe\0\0"sv, "UTF-32LE", 4, 0}, WideEncoding{"\0\0\xfe\xff"sv, "UTF-32BE", 4, 3},
    WideEncoding{"\xff\xfe", "UTF-16LE", 2, 0}, WideEncoding{"\xfe\xff", "UTF-16BE", 2, 1}};

bool is_text_byte(char byte) {
  return static_cast<unsigned char>(byte) >= ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

// Without a mark, wide text shows as Latin letters with zeros between them.
bool is_mostly_latin_in(const WideEncoding& encoding, std::string_view head) {
  const std::size_t units = std::min<std::size_t>(head.size() / encoding.unit, 256);
  std::size_t latin = 0;
  for (std::size_t index = 0; index < units; ++index) {
    const std::string_view unit = head.substr(index * encoding.unit, encoding.unit);
    const auto zeros = static_cast<std::size_t>(std::ranges::count(unit, '\0'));
    latin += zeros + 1 == unit.size() && is_text_byte(unit[encoding.low_byte]) ? 1 : 0;
  }
  return units >= 3 && latin * 4 >= units * 3;
}

class WideTextStream final : public ByteStream {
 public:
  WideTextStream(StreamPointer source, const WideEncoding& encoding)
      : source_(std::move(source)), unit_(encoding.unit), converter_(iconv_open("UTF-8", encoding.name)) {
    if (converter_ == reinterpret_cast<iconv_t>(-1)) {
      throw Error({}, std::string("this system can't convert ") + encoding.name, "Save the file as UTF-8.");
    }
  }
  WideTextStream(const WideTextStream&) = delete;
  WideTextStream& operator=(const WideTextStream&) = delete;
  ~WideTextStream() override { iconv_close(converter_); }

  bool cut_off() const override { return ends_in_character_ || source_->cut_off(); }

 private:
  std::size_t produce(char* target, std::size_t size) override {
    if (given_ == text_.size()) convert_block();
    const std::size_t count = text_.copy(target, size, given_);
    given_ += count;
    return count;
  }

  void convert_block() {
    constexpr std::string_view kReplacement = "\xef\xbf\xbd";
    const std::string_view wide = source_->peek(kTextBlockBytes);
    text_.resize(wide.size() * 2);
    char* from = const_cast<char*>(wide.data());
    char* to = text_.data();
    std::size_t left = wide.size();
    std::size_t room = text_.size();
    while (left >= unit_ && iconv(converter_, &from, &left, &to, &room) == static_cast<std::size_t>(-1) &&
           errno == EILSEQ) {
      to += kReplacement.copy(to, room);
      room -= kReplacement.size();
      from += unit_;
      left -= unit_;
    }
    source_->skip(wide.size() - left);
    text_.resize(text_.size() - room);
    given_ = 0;
    ends_in_character_ = text_.empty() && left > 0;
  }

  StreamPointer source_;
  std::size_t unit_;
  iconv_t converter_;
  std::string text_;
  std::size_t given_ = 0;
  bool ends_in_character_ = false;
};

class CarriageReturnStream final : public ByteStream {
 public:
  explicit CarriageReturnStream(StreamPointer source) : source_(std::move(source)) {}

  bool cut_off() const override { return source_->cut_off(); }

 private:
  std::size_t produce(char* target, std::size_t size) override {
    const std::size_t count = source_->read(target, size);
    std::replace(target, target + count, '\r', '\n');
    return count;
  }

  StreamPointer source_;
};

bool narrow_if_wide(StreamPointer& stream) {
  const std::string_view head = stream->peek(kTextBlockBytes);
  for (const WideEncoding& encoding : kWideEncodings) {
    if (!head.starts_with(encoding.mark) && !is_mostly_latin_in(encoding, head)) continue;
    stream = std::make_unique<WideTextStream>(std::move(stream), encoding);
    return true;
  }
  return false;
}

}  // namespace

bool decode_text_if_needed(StreamPointer& stream) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  bool decoded = narrow_if_wide(stream);
  for (; stream->peek(kMark.size()) == kMark; decoded = true) stream->skip(kMark.size());
  const std::string_view head = stream->peek(kTextBlockBytes);
  if (head.find('\n') == std::string_view::npos && head.find('\r') != std::string_view::npos &&
      std::ranges::all_of(head.substr(0, 16), is_text_byte)) {
    stream = std::make_unique<CarriageReturnStream>(std::move(stream));
    decoded = true;
  }
  return decoded;
}

}  // namespace flamewright
