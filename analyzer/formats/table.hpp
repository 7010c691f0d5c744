#pragma once

#include <span>
#include <string_view>

#include "analyzer/base/output.hpp"
#include "analyzer/formats/confidence.hpp"
#include "analyzer/formats/reading.hpp"

namespace flamewright {

struct Format {
  std::string_view name;
  // It gets the first Input::kHeadBytes, if there are so many.
  Confidence (*sniff)(std::string_view head);
  void (*read)(Reading& reading);
  void (*write)(const Profile& profile, Sink& sink) = nullptr;
  std::string_view endings;  // of the file names that ask for it to be written, with spaces between
};

// Every format. Of two that are equally confident, the earlier wins.
std::span<const Format> formats();

// The one that --format calls so. Throws Error when there is none.
const Format& format_named(std::string_view flag_value);

// The format of `input`. Throws Error, saying what it seems to be instead, when none is confident enough.
const Format& format_of(Input& input, Confidence least = Confidence::doubtful);

}  // namespace flamewright
