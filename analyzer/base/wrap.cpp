#include "analyzer/base/wrap.hpp"

#include <algorithm>

#include "analyzer/base/text.hpp"

namespace flamewright {

std::vector<std::string> wrap_words(std::string_view utf8, std::size_t columns) {
  std::vector<std::string> lines;
  while (!utf8.empty()) {
    const std::string_view word = utf8.substr(0, utf8.find(' '));
    utf8.remove_prefix(std::min(utf8.size(), word.size() + 1));
    if (lines.empty() || count_characters(lines.back()) + count_characters(word) >= columns) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

}  // namespace flamewright
