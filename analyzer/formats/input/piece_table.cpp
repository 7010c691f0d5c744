#include "analyzer/formats/input/piece_table.hpp"

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <algorithm>
#include <array>

namespace flamewright {
namespace {

std::size_t hash_of_piece(std::string_view text) {
  return absl::Hash<absl::string_view>()({text.data(), text.size()});
}

}  // namespace

PieceTable::Entry& PieceTable::slot_for(std::string_view text, std::size_t hash) {
  for (;; ++hash) {
    Entry& slot = first_slot(hash);
    if (slot.text == nullptr || std::string_view(slot.text, slot.size) == text) return slot;
  }
}

PieceTable::Id PieceTable::intern(std::string_view text) { return intern(text, hash_of_piece(text)); }

PieceTable::Id PieceTable::intern(std::string_view text, std::size_t hash) {
  Entry& slot = slot_for(text, hash);
  if (slot.text != nullptr) return slot.id;
  const auto added = static_cast<Id>(pieces_.size());
  char* const copy = static_cast<char*>(storage_.allocate(text.size() + 1, 1));
  text.copy(copy, text.size());
  slot = {copy, static_cast<std::uint32_t>(text.size()), added};
  pieces_.push_back({slot.text, slot.size});
  if (pieces_.size() * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 2, {});
    for (Id id = 1; id <= added; ++id) {
      slot_for((*this)[id], hash_of_piece((*this)[id])) = {pieces_[id].text, pieces_[id].size, id};
    }
  }
  return added;
}

void PieceTable::intern_all(const std::vector<std::string_view>& texts, std::vector<Id>& ids) {
  std::array<std::size_t, 32> hashes{};
  for (std::size_t first = 0; first < texts.size(); first += hashes.size()) {
    const std::size_t count = std::min(hashes.size(), texts.size() - first);
    for (std::size_t index = 0; index < count; ++index) {
      hashes[index] = hash_of_piece(texts[first + index]);
      __builtin_prefetch(&first_slot(hashes[index]));
    }
    for (std::size_t index = 0; index < count; ++index) {
      const Entry& slot = first_slot(hashes[index]);
      __builtin_prefetch(slot.text);
      __builtin_prefetch(slot.text + slot.size);
    }
    for (std::size_t index = 0; index < count; ++index)
      ids.push_back(intern(texts[first + index], hashes[index]));
  }
}

}  // namespace flamewright
