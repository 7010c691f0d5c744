#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analyzer/resolve/code_source.hpp"
#include "analyzer/resolve/unwound_sample.hpp"

namespace flamewright {

struct UserFrame {
  CodeAddress code;             // a caller's address is inside its call
  std::uint64_t pc = 0;         // the same address, as the process knows it
  std::uint64_t sp = 0;         // 0 when the frame comes from a chain of frame pointers
  bool in_interpreter = false;  // as in FrameType
};

struct UserStack {
  std::vector<UserFrame> frames;  // innermost first
  StackQuality quality = StackQuality::complete;
  bool lacked_descriptors = false;  // which is then why it is incomplete
  // What a language runtime could not tell of this stack, in whole sentences. Each distinct one becomes a
  // note with its count of samples, so it must not name an address or a process.
  std::vector<std::string> caveats;

  void add_caveat(std::string_view text) {
    if (std::ranges::find(caveats, text) == caveats.end()) caveats.emplace_back(text);
  }
};

}  // namespace flamewright
