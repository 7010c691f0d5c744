#pragma once

#include <absl/container/node_hash_set.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "analyzer/formats/reading.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright::svg {

// One frame of a picture, with what its tooltip says: "name (1,200 samples, 4.5%)".
struct Box {
  // In the picture's units or, where it gives them, in exact weights.
  long double left = 0;
  long double right = 0;
  double y = 0;
  const std::string* name = nullptr;
  const std::string* noun = nullptr;
  std::optional<Decimal> amount;
  std::optional<std::int64_t> weight;  // fg:w, which Inferno and we write
  FrameKind kind = FrameKind::user;
};

struct Picture {
  std::deque<Box> boxes;
  absl::node_hash_set<std::string> texts;  // their names and nouns
};

Picture read_picture(Reading& reading);

}  // namespace flamewright::svg
