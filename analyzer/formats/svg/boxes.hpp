#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/formats/reading.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright::svg {

// One frame of a picture, with what its tooltip says: "name (1,200 samples, 4.5%)".
struct Box {
  std::string name;
  FrameKind kind = FrameKind::user;
  std::optional<Decimal> amount;
  std::string noun;
  std::optional<std::int64_t> weight;  // fg:w, which Inferno and we write
  // In the picture's units or, where it gives them, in exact weights.
  long double left = 0;
  long double right = 0;
  double y = 0;
};

// Parses the input as XML. It loads no DTD, entity or URL.
std::vector<Box> read_boxes(Reading& reading);

}  // namespace flamewright::svg
