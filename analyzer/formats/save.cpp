#include "analyzer/formats/save.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/table.hpp"

namespace flamewright {

std::vector<std::string> writable_formats() {
  std::vector<std::string> names;
  for (const Format& format : formats()) {
    if (format.write != nullptr) names.emplace_back(format.name);
  }
  std::ranges::sort(names);
  return names;
}

std::string_view format_for_path(const std::string& path) {
  const std::string lower = absl::AsciiStrToLower(path);
  std::vector<std::string_view> known;
  for (const Format& format : formats()) {
    for (std::string_view endings = format.endings; !endings.empty();) {
      if (lower.ends_with(known.emplace_back(scan::take_word(endings)))) return format.name;
    }
  }
  throw Error(path, "the name does not say which format to write",
              fmt::format("End it in one of: {}", fmt::join(known, " ")));
}

void save_profile(const Profile& profile, std::string_view format, Sink& sink) {
  const auto found = std::ranges::find(formats(), format, &Format::name);
  if (found == formats().end() || found->write == nullptr) {
    throw Error({}, fmt::format("can't write the format '{}'", format),
                fmt::format("Choose one of: {}", fmt::join(writable_formats(), ", ")));
  }
  found->write(profile, sink);
}

}  // namespace flamewright
