#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <string_view>
#include <vector>

namespace flamewright {

// Numbers the distinct pieces of delimited text, such as frames, so that each is parsed only once.
//
// A frame is mostly followed by the one that followed it last time. Trying that first costs one comparison,
// in place of a search for the delimiter, a hash and a look-up.
class PieceTable {
 public:
  using Id = std::uint32_t;
  // Stands before the first piece of a sequence.
  static constexpr Id kStart = 0;

  // The piece at the start of `rest`, which ends at `delimiter` or with `rest`.
  Id next(std::string_view rest, char delimiter, Id previous) {
    const Id guess = pieces_[previous].follower;
    const Piece& piece = pieces_[guess];
    if (piece.size < rest.size() && rest[piece.size] == delimiter &&
        std::memcmp(rest.data(), piece.text, piece.size) == 0) {
      return guess;
    }
    const Id found = intern(rest.substr(0, rest.find(delimiter)));
    pieces_[previous].follower = found;
    return found;
  }

  Id intern(std::string_view text) {
    const auto known = ids_.find(text);
    return known != ids_.end() ? known->second : add(text);
  }

  std::string_view operator[](Id id) const { return {pieces_[id].text, pieces_[id].size}; }
  std::size_t size() const { return pieces_.size(); }

 private:
  struct Piece {
    const char* text;
    std::uint32_t size;
    Id follower;
  };

  Id add(std::string_view text) {
    const auto id = static_cast<Id>(pieces_.size());
    char* const copy = static_cast<char*>(storage_.allocate(text.size() + 1, 1));
    text.copy(copy, text.size());
    pieces_.push_back({copy, static_cast<std::uint32_t>(text.size()), kStart});
    ids_.emplace(std::string_view(copy, text.size()), id);
    return id;
  }

  std::pmr::monotonic_buffer_resource storage_;
  std::vector<Piece> pieces_{{"", UINT32_MAX, kStart}};  // too long to match anything
  absl::flat_hash_map<std::string_view, Id> ids_;
};

}  // namespace flamewright
