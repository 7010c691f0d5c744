#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analyzer/formats/input/piece_table.hpp"

namespace flamewright::perf_script {

// Numbers the lines of one call graph after another. A sample mostly has the outer frames of the one before,
// so their text is compared in one go, and only the lines above it are looked up.
class CallGraphLines {
 public:
  explicit CallGraphLines(PieceTable& table) : table_(table) {}

  // `text` starts with a tab. Returns its lines up to the next empty one, or nothing unless all start with a
  // tab. Each call's text must follow the last one's, in one buffer.
  std::string_view take(std::string_view text);

  // Of those lines, outermost first.
  std::span<const PieceTable::Id> ids() const { return ids_; }
  // How many of them are from the call graph before.
  std::size_t shared() const { return shared_; }
  // The next call graph will share nothing.
  void forget() { last_ = {}; }

 private:
  PieceTable& table_;
  const char* searched_ = nullptr;  // where the last search for an empty line ended
  std::string_view last_;
  std::vector<PieceTable::Id> ids_;
  std::vector<std::size_t> tail_sizes_;  // of the text from each line on, outermost first
  std::size_t shared_ = 0;
  std::vector<std::string_view> unshared_;
};

}  // namespace flamewright::perf_script
