#pragma once

#include <span>
#include <string_view>

#include "analyzer/base/output.hpp"
#include "analyzer/formats/reading.hpp"

namespace flamewright {

struct Format {
  std::string_view name;
  // Whether an input that starts with `head` is of this format. It gets Input::kHeadBytes, if there are so
  // many.
  bool (*sniff)(std::string_view head);
  void (*read)(Reading& reading);
  void (*write)(const Profile& profile, Sink& sink) = nullptr;
  std::string_view endings;  // of the file names that ask for it to be written, with spaces between
};

// Every format, in the order in which they are tried.
std::span<const Format> formats();

// The format of `input`. Throws Error, saying what it seems to be instead, when it has none.
const Format& format_of(Input& input);

}  // namespace flamewright
