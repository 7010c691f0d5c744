#pragma once

#include <cstdint>

namespace flamewright {

// How sure a sniffer is, from the start of an input, that the input is in its format.
enum class Confidence : std::uint8_t {
  none,
  doubtful,  // some lines fit, but most do not
  likely,    // most lines fit, or some that little else has
  certain,   // it has the format's signature or structure
};

}  // namespace flamewright
