#include "analyzer/formats/json/pack.hpp"

#include <fmt/format.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <vector>

#include "analyzer/formats/input/limit_errors.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/json/value.hpp"

namespace flamewright::json {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these names
class Source {
 public:
  using Ch = char;

  explicit Source(ByteStream& stream) : stream_(stream), block_((std::size_t{1} << 16) + 1) { refill(); }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (!ended() && ++next_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const { return read_ - static_cast<std::size_t>(end_ - next_); }
  bool ended() const { return next_ == end_; }

  // Only for parsing in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*unused*/) {}
  static std::size_t PutEnd(char* /*unused*/) { return 0; }

 private:
  void refill() {
    const std::size_t count = stream_.read(block_.data(), block_.size() - 1);
    read_ += count;
    if (read_ > limits::kDocumentBytes) throw document_too_large();
    block_[count] = 0;
    next_ = block_.data();
    end_ = next_ + count;
  }

  ByteStream& stream_;
  std::vector<char> block_;
  const char *next_ = nullptr, *end_ = nullptr;
  std::size_t read_ = 0;
};

class Packer : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Packer> {
 public:
  bool Null() { return add(Tag::null); }
  bool Bool(bool value) { return add(value ? Tag::yes : Tag::no); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add_varint(Tag::string, size) && add_bytes(text, size);
  }
  // RapidJSON's own conversion is not exact.
  bool RawNumber(const char* start, rapidjson::SizeType size, bool /*copy*/) {
    const std::string_view text(start, size);
    if (const auto number = scan::integer<std::int64_t>(text))
      return add_varint(Tag::integer, protozero::encode_zigzag64(*number));
    if (const auto number = scan::integer<std::uint64_t>(text)) return add_varint(Tag::large, *number);
    double number = 0;  // stays so when it is too small for a double
    return (std::from_chars(start, start + size, number).ec == std::errc() || scan::contains(text, "e-")) &&
           add(Tag::real) && add_bytes(&number, sizeof number);
  }
  bool StartArray() { return open(Tag::array); }
  bool StartObject() { return open(Tag::object); }
  bool EndArray(rapidjson::SizeType /*count*/) { return close(); }
  bool EndObject(rapidjson::SizeType /*count*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

  bool is_in_outermost_list() const { return open_.size() == 1 && Value(packed.data()).is(Tag::array); }

  bool close() {
    const auto length = static_cast<Length>(packed.bytes().size() - open_.back());
    std::memcpy(packed.data() + open_.back() - sizeof length, &length, sizeof length);
    open_.pop_back();
    return true;
  }

  Document packed;

 private:
  bool add_bytes(const void* bytes, std::size_t size) {
    std::memcpy(packed.reserve(size), bytes, size);
    packed.commit(size);
    return true;
  }
  bool add(Tag tag) { return add_bytes(&tag, 1); }
  bool add_varint(Tag tag, std::uint64_t value) {
    add(tag);
    packed.commit(static_cast<std::size_t>(
        protozero::add_varint_to_buffer(packed.reserve(protozero::max_varint_length), value)));
    return true;
  }
  bool open(Tag tag) {
    if (open_.size() == limits::kNestingDepth) throw nested_too_deeply();
    const Length unknown = 0;
    add(tag);
    add_bytes(&unknown, sizeof unknown);
    open_.push_back(packed.bytes().size());
    return true;
  }

  std::vector<std::size_t> open_;  // where the content of each open list and object starts
};

}  // namespace

Document pack(Input& input, std::string_view format, OpenList open_list) {
  if (input.stored_size() > limits::kDocumentBytes) throw document_too_large();
  Source source(input.stream());
  Packer packer;
  constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseIterativeFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(source, packer);
  if (open_list == OpenList::accepted && source.ended() && packer.is_in_outermost_list()) {
    packer.close();
  } else if (result.IsError() || !source.ended()) {
    throw Error({},
                source.ended() ? fmt::format("looks like a {} file, but its JSON is cut off", format)
                               : fmt::format("looks like a {} file, but its JSON is damaged near byte {}",
                                             format, source.Tell()),
                "Copy or export it again.");
  }
  return std::move(packer.packed);
}

}  // namespace flamewright::json
