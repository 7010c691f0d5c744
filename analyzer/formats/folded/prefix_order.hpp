#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace flamewright {

struct OrderedText {
  std::string_view text;
  std::uint32_t index;        // the caller's
  std::uint32_t same = 0;     // bytes in common with the text before it
  std::uint64_t parting = 0;  // the key by which it is ordered
};

// Puts texts that start alike next to each other, and fills in `same`. Sorting would do, but it reads long
// common starts again in every comparison; this reads each byte about once.
void order_by_prefix(std::vector<OrderedText>& texts);

}  // namespace flamewright
