#include "analyzer/formats/perf_script/call_graph_lines.hpp"

#include <algorithm>
#include <cstring>

#include "analyzer/formats/input/scan.hpp"

namespace flamewright::perf_script {
namespace {

// The size of `text` up to its first empty line, or all of it.
std::size_t before_empty_line(std::string_view text) {
  // A loop of fixed length without a branch becomes vector instructions.
  constexpr std::size_t kBlock = 128;
  std::size_t start = 0;
  for (; start + kBlock < text.size(); start += kBlock) {
    unsigned char least = UINT8_MAX;
    for (std::size_t index = 0; index < kBlock; ++index) {
      const char* const pair = text.data() + start + index;
      least = std::min(least, static_cast<unsigned char>((pair[0] ^ '\n') | (pair[1] ^ '\n')));
    }
    if (least == 0) break;
  }
  return std::min(text.find("\n\n", start), text.size() - 1) + 1;
}

std::size_t common_suffix_size(std::string_view a, std::string_view b) {
  const std::size_t most = std::min(a.size(), b.size());
  std::size_t same = 0;
  const auto pass = [&]<std::size_t Step>() {
    while (same + Step <= most && std::memcmp(a.end() - same - Step, b.end() - same - Step, Step) == 0)
      same += Step;
  };
  pass.operator()<128>();
  pass.operator()<8>();
  pass.operator()<1>();
  return same;
}

}  // namespace

std::string_view CallGraphLines::take(std::string_view text) {
  // Searching the same lines again would take quadratic time.
  if (searched_ != nullptr && text.data() < searched_) return {};
  text = text.substr(0, before_empty_line(text));
  searched_ = text.end();

  // A line is shared only with the line end before it.
  const std::size_t same = common_suffix_size(text, last_);
  const bool whole = same == text.size() || text[text.size() - same - 1] == '\n';
  while (!tail_sizes_.empty() && tail_sizes_.back() >= same + (whole ? 1 : 0)) tail_sizes_.pop_back();
  shared_ = tail_sizes_.size();
  last_ = {};
  unshared_.clear();
  std::string_view rest = text.substr(0, text.size() - (shared_ == 0 ? 0 : tail_sizes_.back()));
  while (!rest.empty()) {
    if (rest.front() != '\t') return {};
    unshared_.push_back(scan::take_line(rest));
  }
  std::ranges::reverse(unshared_);
  for (const std::string_view line : unshared_)
    tail_sizes_.push_back(static_cast<std::size_t>(text.end() - line.begin()));
  ids_.resize(shared_);
  table_.intern_all(unshared_, ids_);
  return last_ = text;
}

}  // namespace flamewright::perf_script
