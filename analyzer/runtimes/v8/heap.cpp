#include "analyzer/runtimes/v8/heap.hpp"

#include <vector>

namespace flamewright::v8 {
namespace {

enum StringShape : std::uint8_t { kSequential = 0, kCons = 1, kExternal = 2, kSliced = 3, kThin = 5 };

// A bit of the type. Such a string does not say where its characters are.
constexpr std::uint32_t kUncachedExternal = 16;
constexpr std::size_t kStringLength = 12;
constexpr std::size_t kFirstPart = 16;
constexpr std::size_t kSecondPart = 24;  // or the start of a slice, or the address of external characters
constexpr std::size_t kMostStringPieces = 256;
constexpr std::size_t kLongestText = 1024;
constexpr std::size_t kMostMaps = 4096;

// These bound the recorder's work for a process, whatever its heap holds.
constexpr std::uint64_t kMostBytesAtOnce = 96 << 20;
constexpr std::uint64_t kNanosPerByte = 4;
constexpr std::uint64_t kBytesPerCall = 1024;
constexpr std::uint64_t kDecodedPerByte = 8;  // of a table

void append_utf8(char32_t point, std::string& text) {
  const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const char32_t lead = following == 0 ? 0 : 0xff80U >> following;
  text += static_cast<char>(lead | (point >> (6 * following)));
  for (int index = following; index-- > 0;) text += static_cast<char>(0x80 | ((point >> (6 * index)) & 0x3f));
}

}  // namespace

void v8_read(Heap* memory, void* to, __u32 bytes, __u64 address) {
  std::string read = memory->memory(address, bytes).bytes;
  read.resize(bytes);
  std::memcpy(to, read.data(), bytes);
}

void Heap::start_sample(std::int64_t time) {
  failure_ = ReadFailure::none;
  spent_ -= std::min(spent_, nanos_between(time_, time) / kNanosPerByte);
  time_ = std::max(time_, time);
}

bool Heap::spend(std::uint64_t bytes) {
  if (!is_closed() && spent_ + bytes > kMostBytesAtOnce) failure_ = ReadFailure::unmapped;
  if (!is_closed()) spent_ += bytes;
  return !is_closed();
}

Fields Heap::memory(std::uint64_t address, std::size_t size) {
  if (size == 0 || size > Target::kLongestRead || !spend(size + kBytesPerCall)) return {};
  auto bytes = target_.bytes(address, size);
  if (bytes) return {std::move(*bytes)};
  if (target_.last_failure() != ReadFailure::unmapped) failure_ = target_.last_failure();
  return {};
}

Fields Heap::fields(std::uint64_t object, std::size_t size) {
  return v8_is_object(object) != 0 ? memory(object - 1, size) : Fields{};
}

// The maps of V8's own types never move. A map is known by its own map, which is its own map again.
std::uint32_t Heap::type_by_map(std::uint64_t map) {
  if (const auto known = types_.find(map); known != types_.end()) return known->second;
  const Fields read = fields(map, V8_MAP_TYPE + sizeof(std::uint16_t));
  const std::uint64_t meta = read.at(0);
  if (meta == 0 || fields(meta, sizeof meta).at(0) != meta) return V8_FIRST_NONSTRING_TYPE;
  if (types_.size() == kMostMaps) types_.clear();
  return types_[map] = read.at<std::uint16_t>(V8_MAP_TYPE);
}

Fields Heap::byte_array(std::uint64_t object, std::size_t start) {
  const auto length = static_cast<std::uint32_t>(fields(object, kArrayStart).small_integer(8));
  if (length > Target::kLongestRead || !spend(length * kDecodedPerByte)) return {};
  return memory(object - 1 + start, length);
}

std::uint64_t Heap::element(std::uint64_t array, std::uint64_t index) {
  return memory(array - 1 + kArrayStart + 8 * index, 8).at(0);
}

bool Heap::append_flat(std::uint64_t address, const Piece& piece, bool is_one_byte, std::u16string& to) {
  const std::size_t width = is_one_byte ? 1 : 2, at_once = Target::kLongestRead / width;
  for (std::size_t done = 0; done < piece.length; done += at_once) {
    const std::size_t count = std::min(at_once, piece.length - done);
    const Fields read = memory(address + (piece.start + done) * width, count * width);
    if (read.bytes.empty()) return false;
    const std::size_t end = to.size();
    to.resize(end + count);
    if (is_one_byte) {
      std::ranges::transform(read.bytes, &to[end], [](char byte) { return static_cast<std::uint8_t>(byte); });
    } else {
      std::memcpy(&to[end], read.bytes.data(), read.bytes.size());
    }
  }
  return true;
}

std::optional<std::u16string> Heap::start_of_string(std::uint64_t string, std::size_t length) {
  std::u16string result;
  std::vector<Piece> pending{{string, 0, length}};
  for (std::size_t count = 0; !pending.empty(); ++count) {
    const Piece piece = pending.back();
    pending.pop_back();
    const Fields head = fields(piece.string, kFirstPart);
    // The collector replaces the map of what it has copied with the copy's untagged address.
    was_moving_ = head.at(0) != 0 && v8_is_object(head.at(0)) == 0;
    const std::uint32_t type = type_by_map(head.at(0)), shape = type & V8_STRING_SHAPE;
    if (count == kMostStringPieces || type >= V8_FIRST_NONSTRING_TYPE ||
        piece.start + piece.length > head.at<std::uint32_t>(kStringLength))
      return std::nullopt;
    const bool is_one_byte = (type & V8_ONE_BYTE_STRING) != 0;
    const Fields parts = shape == kSequential ? Fields{} : fields(piece.string, shape == kThin ? 24 : 32);
    const std::uint64_t first = parts.at(kFirstPart), second = parts.at(kSecondPart);
    if (shape == kSequential || (shape == kExternal && (type & kUncachedExternal) == 0)) {
      const std::uint64_t address = shape == kExternal ? second : piece.string - 1 + V8_STRING_CHARACTERS;
      if (!append_flat(address, piece, is_one_byte, result)) return std::nullopt;
    } else if (shape == kThin || shape == kSliced) {
      pending.push_back({first, piece.start + (second >> 32), piece.length});
    } else if (shape == kCons) {
      const std::size_t split = fields(first, kFirstPart).at<std::uint32_t>(kStringLength);
      const std::size_t end = piece.start + piece.length, middle = std::clamp(split, piece.start, end);
      if (middle < end) pending.push_back({second, middle - split, end - middle});
      if (piece.start < middle) pending.push_back({first, piece.start, middle - piece.start});
    } else {
      return std::nullopt;
    }
  }
  return result;
}

std::optional<std::u16string> Heap::characters(std::uint64_t string, std::size_t most) {
  const std::size_t length = fields(string, kFirstPart).at<std::uint32_t>(kStringLength);
  return length <= most ? start_of_string(string, length) : std::nullopt;
}

std::optional<std::string> Heap::text(std::uint64_t string) {
  const std::size_t length = fields(string, kFirstPart).at<std::uint32_t>(kStringLength);
  const auto units = start_of_string(string, std::min(length, kLongestText));
  if (!units) return std::nullopt;
  std::string result;
  for (std::size_t index = 0; index < units->size(); ++index) {
    char32_t point = (*units)[index];
    const char32_t next = index + 1 < units->size() ? (*units)[index + 1] : 0;
    if (point >> 10 == 0x36 && next >> 10 == 0x37) {  // a surrogate pair
      point = 0x10000 + ((point & 0x3ff) << 10) + (next & 0x3ff);
      ++index;
    }
    append_utf8(point >> 11 == 0x1b ? U'\ufffd' : point, result);
  }
  return length > kLongestText ? result + "..." : result;
}

}  // namespace flamewright::v8
