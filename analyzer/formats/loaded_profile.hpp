#pragma once

#include <string>

#include "analyzer/model/builder.hpp"

// What a reader is asked for, and what it gives.
namespace flamewright {

struct ReadOptions {
  RowDetail detail = RowDetail::summed;
  unsigned threads = 0;  // 0 is one for each core
  std::string format;    // as --format gives it; empty to tell it by the content
  bool demangle = true;
  // Whether frames keep their addresses. Most views need none, and each address is a node of the stack tree.
  bool addresses = false;
};

struct LoadedProfile {
  Profile profile;
  std::string format;  // its name in the table of formats; several are joined with ", "
  // Two-column folded stacks: the first metric is before, and the second, the default, is after.
  bool differential = false;
};

}  // namespace flamewright
