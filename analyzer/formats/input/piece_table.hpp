#pragma once

#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <string_view>
#include <vector>

namespace flamewright {

// Numbers the distinct pieces of delimited text, such as frames, so that each is parsed only once.
// A look-up mostly waits for memory, and there are two ways to wait less.
class PieceTable {
 public:
  using Id = std::uint32_t;
  // Stands before the first piece of a sequence.
  static constexpr Id kStart = 0;

  Id intern(std::string_view text);

  // The piece at the start of `rest`, which ends at `delimiter` or with `rest`. For text in which a piece is
  // mostly followed by the one that followed it last time: trying that first costs one comparison.
  Id next(std::string_view rest, char delimiter, Id previous) {
    const Id guess = pieces_[previous].id;
    const Entry& piece = pieces_[guess];
    if (piece.size < rest.size() && rest[piece.size] == delimiter &&
        std::memcmp(rest.data(), piece.text, piece.size) == 0) {
      return guess;
    }
    const Id found = intern(rest.substr(0, rest.find(delimiter)));
    pieces_[previous].id = found;
    return found;
  }

  // Appends the id of each of `texts`. For pieces that can't be guessed: their memory is fetched side by
  // side.
  void intern_all(const std::vector<std::string_view>& texts, std::vector<Id>& ids);

  std::string_view operator[](Id id) const { return {pieces_[id].text, pieces_[id].size}; }
  std::size_t size() const { return pieces_.size(); }

 private:
  struct Entry {
    const char* text = nullptr;
    std::uint32_t size = 0;
    Id id = kStart;  // in a slot, the piece's own; among the pieces, that of its follower
  };

  Entry& first_slot(std::size_t hash) { return slots_[hash & (slots_.size() - 1)]; }
  Entry& slot_for(std::string_view text, std::size_t hash);
  Id intern(std::string_view text, std::size_t hash);

  std::pmr::monotonic_buffer_resource storage_;
  std::vector<Entry> pieces_{{"", UINT32_MAX}};        // the first is too long to match anything
  std::vector<Entry> slots_ = std::vector<Entry>(64);  // open addressing, under half full
};

}  // namespace flamewright
