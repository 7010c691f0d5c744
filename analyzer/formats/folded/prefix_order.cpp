#include "analyzer/formats/folded/prefix_order.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstring>
#include <span>

namespace flamewright {
namespace {

// The first `known` bytes are the same.
std::uint32_t common_prefix_size(std::string_view a, std::string_view b, std::size_t known) {
  const std::size_t most = std::min(a.size(), b.size());
  const auto pass = [&]<std::size_t Step>() {
    while (known + Step <= most && std::memcmp(a.data() + known, b.data() + known, Step) == 0) known += Step;
  };
  pass.operator()<128>();
  pass.operator()<8>();
  pass.operator()<1>();
  return static_cast<std::uint32_t>(known);
}

// Where, and with which byte, a text parts from the one that it was compared with.
std::uint64_t parting_of(const OrderedText& entry) {
  const unsigned byte =
      entry.same < entry.text.size() ? 1U + static_cast<unsigned char>(entry.text[entry.same]) : 0;
  return std::uint64_t{entry.same} << 9 | byte;
}

bool measure_if_sorted(std::vector<OrderedText>& texts) {
  for (std::size_t index = 1; index < texts.size(); ++index) {
    const std::string_view before = texts[index - 1].text;
    OrderedText& entry = texts[index];
    entry.same = common_prefix_size(before, entry.text, 0);
    // Whole lines are sorted, so a stack may come after a longer one: "a 1" follows "a (b) 1".
    if (entry.same < entry.text.size() && entry.text.substr(entry.same, 1) < before.substr(entry.same, 1))
      return false;
  }
  return true;
}

}  // namespace

void order_by_prefix(std::vector<OrderedText>& texts) {
  if (measure_if_sorted(texts)) return;
  // The first of a group has its `same` already, and all in the group share at least so much with it.
  texts.front().same = 0;
  for (std::vector<std::span<OrderedText>> groups{texts}; !groups.empty();) {
    const OrderedText leader = groups.back().front();
    std::span<OrderedText> rest = groups.back().subspan(1);
    groups.pop_back();
    for (OrderedText& entry : rest) {
      entry.same = common_prefix_size(leader.text, entry.text, leader.same);
      entry.parting = parting_of(entry);
    }
    boost::sort::pdqsort_branchless(rest.begin(), rest.end(), [](const OrderedText& a, const OrderedText& b) {
      return a.parting > b.parting;
    });
    while (!rest.empty()) {
      const std::uint64_t key = rest.front().parting;
      const auto end =
          std::ranges::find_if(rest, [&](const OrderedText& entry) { return entry.parting != key; });
      const auto size = static_cast<std::size_t>(end - rest.begin());
      // Texts that end where they part are equal.
      if (size > 1 && rest.front().same < rest.front().text.size()) groups.push_back(rest.first(size));
      rest = rest.subspan(size);
    }
  }
}

}  // namespace flamewright
